// A read with SO_RCVTIMEO, retried on EINTR as libraries do, times out in a thread that never
// uses the collector.
#include "bystander.h"
#include <sys/socket.h>
#include <sys/time.h>

static void *test(void *unused)
{
    int pair[2];
    char byte;
    struct timeval limit = {0, 200000};
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    while (read(pair[0], &byte, 1) < 0 && errno == EINTR)
        continue;
    CHECK(errno == EAGAIN, "read: %s", strerror(errno));
    finished = 1;
    return unused;
}

int main(void)
{
    return beside_collections(test);
}
