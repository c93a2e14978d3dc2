// Calls that wait for several things, or whose timeout belongs to a descriptor or a structure, end
// as they would have, however often the world is stopped. Each runs on the thread's own stack and
// on one of unknown bounds.
// needs: x86-64 kernel makecontext
#include "waits.h"

#include "../support/ring.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/sendfile.h>
#include <termios.h>
#include <ucontext.h>

enum { DRIPS = 10, TIMEOUT_MS = 100, BYTES = 16 << 20, STACK_BYTES = 256 * 1024 };

#define EXPECT(call, wanted)                                                                       \
    do {                                                                                           \
        long got = (call);                                                                         \
        CHECK((got < 0 ? -errno : got) == (wanted), "%s gave %ld: %s", #call, got,                 \
              strerror(errno));                                                                    \
    } while (0)

static char *buffer;
static int ends[2];

// Writes a byte after each of several collections.
static void *drip(void *unused)
{
    for (int i = 0; i < DRIPS; i++) {
        for (GC_word number = GC_get_gc_no(); GC_get_gc_no() < number + 2;)
            usleep(1000);
        EXPECT(write(ends[1], "x", 1), 1);
    }
    return unused;
}

static void *drain(void *bytes)
{
    char piece[4096];
    for (long left = (intptr_t)bytes, got; left > 0; left -= got) {
        CHECK((got = read(ends[0], piece, sizeof piece)) > 0, "read: %s", strerror(errno));
        usleep(50);
    }
    return NULL;
}

static void open_sockets(void)
{
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
}

static void set_timeout(int socket, int name)
{
    struct timeval length = {0, TIMEOUT_MS * 1000L};
    EXPECT(setsockopt(socket, SOL_SOCKET, name, &length, sizeof length), 0);
}

// False if there are no terminals here.
static bool open_terminal(int least_bytes, int tenths)
{
    ends[1] = posix_openpt(O_RDWR | O_NOCTTY);
    if (ends[1] < 0 || unlockpt(ends[1]) != 0 ||
        (ends[0] = open(ptsname(ends[1]), O_RDWR | O_NOCTTY)) < 0)
        return false;
    struct termios settings;
    EXPECT(tcgetattr(ends[0], &settings), 0);
    cfmakeraw(&settings);
    settings.c_cc[VMIN] = (cc_t)least_bytes;
    settings.c_cc[VTIME] = (cc_t)tenths;
    EXPECT(tcsetattr(ends[0], TCSANOW, &settings), 0);
    return true;
}

static void read_all_drips(void)
{
    pthread_t feeder = start(drip, 0);
    EXPECT(read(ends[0], buffer, BYTES), DRIPS);
    join(feeder);
}

static void wait_for_a_least_count(void)
{
    open_sockets();
    EXPECT(setsockopt(ends[0], SOL_SOCKET, SO_RCVLOWAT, &(int){DRIPS}, sizeof(int)), 0);
    read_all_drips();
    if (open_terminal(DRIPS, 0))
        read_all_drips();
}

static void time_out(void)
{
    if (open_terminal(0, TIMEOUT_MS / 100))
        EXPECT(read(ends[0], buffer, 1), 0);

    int through[2];
    open_sockets();
    set_timeout(ends[0], SO_RCVTIMEO);
    EXPECT(pipe(through), 0);
    EXPECT(splice(ends[0], NULL, through[1], NULL, 1, 0), -EAGAIN);
    EXPECT(preadv2(ends[0], &(struct iovec){buffer, 1}, 1, -1, 0), -EAGAIN);

    // The kernel chooses a name, and the first connection fills the queue.
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    int latecomer = socket(AF_UNIX, SOCK_STREAM, 0);
    struct sockaddr_storage name = {.ss_family = AF_UNIX};
    socklen_t bytes = sizeof name;
    EXPECT(bind(listener, (struct sockaddr *)&name, sizeof name.ss_family), 0);
    EXPECT(listen(listener, 0) | getsockname(listener, (struct sockaddr *)&name, &bytes), 0);
    EXPECT(connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&name, bytes), 0);
    set_timeout(latecomer, SO_SNDTIMEO);
    EXPECT(connect(latecomer, (struct sockaddr *)&name, bytes), -EAGAIN);
}

static void move_everything(void)
{
    enum { PIPE_BYTES = 64 * 1024, SENT = 16 * PIPE_BYTES };
    EXPECT(pipe(ends), 0);
    pthread_t reader = start(drain, SENT);
    EXPECT(pwritev2(ends[1], &(struct iovec){buffer, SENT}, 1, -1, 0), SENT);
    join(reader);

    int through[2];
    open_sockets();
    EXPECT(setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){1}, sizeof(int)), 0);
    EXPECT(pipe2(through, O_NONBLOCK), 0);
    long held = write(through[1], buffer, PIPE_BYTES);
    EXPECT(fcntl(through[0], F_SETFL, 0), 0);
    reader = start(drain, held);
    EXPECT(splice(through[0], NULL, ends[1], NULL, SENT, 0), held);
    join(reader);

    int zeros = open("/dev/zero", O_RDONLY);
    int from = memfd_create("from", 0);
    int to = memfd_create("to", 0);
    EXPECT(pread(zeros, buffer, BYTES, 0), BYTES);
    EXPECT(preadv(zeros, &(struct iovec){buffer, BYTES}, 1, 0), BYTES);
    EXPECT(write(from, buffer, BYTES), BYTES);
    EXPECT(sendfile(to, from, &(off_t){0}, 2L * BYTES), BYTES);
    EXPECT(copy_file_range(from, &(off64_t){0}, to, NULL, 2L * BYTES, 0), BYTES);
    EXPECT(lseek(to, 0, SEEK_END), 2L * BYTES);
    close(from);
    close(to);
}

static void wait_for_a_ring(void)
{
    enum { HAS_EXTRAS = 8, POLL_ADD = 6 };
    struct ring ring;
    if (!ring_open(&ring))
        return;
    struct timespec length = span(TIMEOUT_MS);
    uint64_t extras[] = {0, 0, (uintptr_t)&length};
    long result = syscall(SYS_io_uring_enter, ring.fd, 0, 1, IORING_ENTER_GETEVENTS | HAS_EXTRAS,
                          extras, sizeof extras);
    // Before Linux 5.11 there is no such timeout.
    CHECK(result < 0 && (errno == ETIME || errno == EINVAL), "io_uring_enter: %s", strerror(errno));

    EXPECT(pipe(ends), 0);
    ring.entries[0] =
        (struct io_uring_sqe){.opcode = POLL_ADD, .fd = ends[0], .poll_events = POLLIN};
    ++*(unsigned *)(ring.queues + ring.layout.sq_off.tail);
    pthread_t feeder = start(drip, 0);
    EXPECT(syscall(SYS_io_uring_enter, ring.fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0), 1);
    EXPECT(*(volatile int *)(ring.queues + ring.layout.cq_off.tail), 1);
    join(feeder);
}

static void wait_for_two_events(void)
{
    enum { POLL_COMMAND = 5 }; // Old kernel headers lack IOCB_CMD_POLL.
    aio_context_t context = 0;
    if (syscall(SYS_io_setup, 2, &context) != 0)
        return;
    EXPECT(pipe(ends), 0);
    struct iocb now = {.aio_lio_opcode = POLL_COMMAND, .aio_fildes = ends[1], .aio_buf = POLLOUT};
    struct iocb later = {
        .aio_data = 1, .aio_lio_opcode = POLL_COMMAND, .aio_fildes = ends[0], .aio_buf = POLLIN};
    EXPECT(syscall(SYS_io_submit, context, 2, (struct iocb *[]){&now, &later}), 2);
    struct io_event events[2];
    pthread_t feeder = start(drip, 0);
    EXPECT(syscall(SYS_io_getevents, context, 2, 2, events, NULL), 2);
    CHECK(events[0].data == 0 && events[1].data == 1, "the events are not the two requests'");
    join(feeder);
}

static void make_all_calls(void)
{
    wait_for_a_least_count();
    time_out();
    move_everything();
    wait_for_a_ring();
    wait_for_two_events();
}

int main(void)
{
    GC_INIT();
    buffer = calloc(1, BYTES);
    char *stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(buffer && stack != MAP_FAILED, "no memory");
    for (intptr_t wakes_all = 0; wakes_all < 2; wakes_all++) {
        finished = false;
        pthread_t stopper = start(keep_stopping, wakes_all);
        make_all_calls();
        ucontext_t caller, coroutine;
        getcontext(&coroutine);
        coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
        coroutine.uc_link = &caller;
        makecontext(&coroutine, make_all_calls, 0);
        swapcontext(&caller, &coroutine);
        finished = true;
        join(stopper);
    }
    return pass();
}
