// Beside constant stops, a blocking call moves all its data, once and in order.
// needs: x86-64 kernel
#include "waits.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

enum { BYTES = 4 << 20, MESSAGES = 400, ROUNDS = 4 };

static char sent[BYTES], received[BYTES];
static int ends[2];
static int file;

static void split(struct iovec pieces[4], char *data)
{
    pieces[0] = (struct iovec){data, 300001};
    pieces[1] = (struct iovec){data, 0};
    pieces[2] = (struct iovec){data + 300001, 7};
    pieces[3] = (struct iovec){data + 300008, BYTES - 300008};
}

static long by_write(void)
{
    return write(ends[1], sent, BYTES);
}

static long by_raw_write(void)
{
    return syscall(SYS_write, ends[1], sent, BYTES);
}

static long by_writev(void)
{
    struct iovec pieces[4];
    split(pieces, sent);
    return writev(ends[1], pieces, 4);
}

static long by_send(void)
{
    return send(ends[1], sent, BYTES, 0);
}

static long by_sendmsg(void)
{
    struct iovec pieces[4];
    split(pieces, sent);
    return sendmsg(ends[1], &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 4}, 0);
}

static long by_sendfile(void)
{
    off_t offset = 0;
    return sendfile(ends[1], file, &offset, BYTES);
}

static long by_reads(void)
{
    long total = 0;
    for (long got, turn = 0; total < BYTES; total += got, turn++) {
        got = read(ends[0], received + total, BYTES - total < 30000 ? BYTES - total : 30000);
        CHECK(got > 0, "read: %s", strerror(errno));
        if (turn % 16 == 0)
            usleep(100);
    }
    return total;
}

static long by_recv(void)
{
    return recv(ends[0], received, BYTES, MSG_WAITALL);
}

static long by_recvmsg(void)
{
    struct iovec pieces[4];
    split(pieces, received);
    return recvmsg(ends[0], &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 4}, MSG_WAITALL);
}

static long by_messages(char *data)
{
    static _Thread_local struct iovec pieces[MESSAGES];
    static _Thread_local struct mmsghdr messages[MESSAGES];
    size_t each = BYTES / MESSAGES + 1;
    for (size_t i = 0; i < MESSAGES; i++) {
        pieces[i] = (struct iovec){data + i * each, i + 1 < MESSAGES ? each : BYTES - i * each};
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &pieces[i], .msg_iovlen = 1}};
    }
    int count = data == sent ? sendmmsg(ends[1], messages, MESSAGES, 0)
                             : recvmmsg(ends[0], messages, MESSAGES, 0, NULL);
    return count == MESSAGES ? BYTES : count;
}

static long by_sendmmsg(void)
{
    return by_messages(sent);
}

static long by_recvmmsg(void)
{
    return by_messages(received);
}

static const struct transfer {
    const char *name;
    int socket_type; // 0 for a pipe.
    long (*send)(void);
    long (*receive)(void);
} transfers[] = {
    {"write to a pipe", 0, by_write, by_reads},
    {"a raw write to a pipe", 0, by_raw_write, by_reads},
    {"writev to a pipe", 0, by_writev, by_reads},
    {"write to recv", SOCK_STREAM, by_write, by_recv},
    {"send to recvmsg", SOCK_STREAM, by_send, by_recvmsg},
    {"sendmsg", SOCK_STREAM, by_sendmsg, by_reads},
    {"sendfile", SOCK_STREAM, by_sendfile, by_reads},
    {"sendmmsg to recvmmsg", SOCK_DGRAM, by_sendmmsg, by_recvmmsg},
};

static void *receive(void *argument)
{
    const struct transfer *transfer = argument;
    long count = transfer->receive();
    CHECK(count == BYTES, "%s: received %ld (%s)", transfer->name, count, strerror(errno));
    return NULL;
}

static void try_transfer(const struct transfer *transfer)
{
    CHECK((transfer->socket_type ? socketpair(AF_UNIX, transfer->socket_type, 0, ends)
                                 : pipe(ends)) == 0,
          "%s: %s", transfer->name, strerror(errno));
    memset(received, 0, BYTES);
    pthread_t receiver = start(receive, (intptr_t)transfer);
    long count = transfer->send();
    CHECK(count == BYTES, "%s: sent %ld (%s)", transfer->name, count, strerror(errno));
    join(receiver);
    CHECK(memcmp(sent, received, BYTES) == 0, "%s: the data changed", transfer->name);
    CHECK(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 0) == 0, "%s: there is more",
          transfer->name);
    close(ends[0]);
    close(ends[1]);
}

// These counts are short for reasons of their own, and waiting for the rest would never end.
static void keep_short_counts(void)
{
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair: %s", strerror(errno));
    for (int round = 0; round < 2000; round++) {
        long count = send(ends[1], sent, BYTES, MSG_DONTWAIT);
        CHECK(count > 0 && count < BYTES, "a send that may not wait gave %ld", count);
        while (count > 0)
            count -= read(ends[0], received, BYTES);
        CHECK(count == 0, "more came than was sent");
    }
}

int main(void)
{
    GC_INIT();
    GC_exclude_static_roots(sent, sent + BYTES);
    GC_exclude_static_roots(received, received + BYTES);
    for (size_t i = 0; i < BYTES; i++)
        sent[i] = (char)(i * i >> 7);
    file = memfd_create("data", 0);
    CHECK(write(file, sent, BYTES) == BYTES, "memfd: %s", strerror(errno));
    int zeros = open("/dev/zero", O_RDONLY);
    for (intptr_t wakes_all = 0; wakes_all < 2; wakes_all++) {
        finished = false;
        pthread_t stopper = start(keep_stopping, wakes_all);
        for (int round = 0; round < ROUNDS; round++) {
            for (size_t i = 0; i < sizeof transfers / sizeof *transfers; i++)
                try_transfer(&transfers[i]);
            for (int i = 0; i < 10; i++)
                CHECK(read(zeros, received, BYTES) == BYTES, "a read of /dev/zero was short");
        }
        keep_short_counts();
        finished = true;
        join(stopper);
    }
    return pass();
}
