// A read with SO_RCVTIMEO, retried on EINTR as libraries do, times out in a thread that never
// uses the collector.
#include "bystander.h"
#include <sys/socket.h>
#include <sys/time.h>

static void *test(void *unused)
{
    int pair[2], interruptions = 0;
    char byte;
    struct timeval limit = {0, 200000};
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    double began = now();
    while (read(pair[0], &byte, 1) < 0 && errno == EINTR)
        interruptions++;
    CHECK(now() - began < 1, "a 0.2 s timeout took %.1f s (until collections ended), %d EINTRs",
          now() - began, interruptions);
    finished = 1;
    return unused;
}

int main(void)
{
    return beside_collections(test);
}
