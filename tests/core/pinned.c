// What the kernel may write behind write protection's back.
#include "gc/os/pinned.h"

#include "tests/cases/sandbox.h"
#include "tests/support/ring.h"

#include <criterion/criterion.h>

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/if_xdp.h>
#include <sys/resource.h>
#include <sys/socket.h>

TestSuite(pinned, .timeout = 60);

enum { UNKNOWN = -1, NOBODY = 65534 };

static char buffer[40000];

static void count_buffer(const char *begin, const char *end, void *count)
{
    cr_assert(begin == buffer + 1 && end == buffer + sizeof buffer);
    ++*(int *)count;
}

static int pinned_buffers(void)
{
    int count = 0;
    return tam_os_visit_pinned(count_buffer, &count) ? count : UNKNOWN;
}

static struct ring new_ring(void)
{
    struct ring ring;
    if (!ring_open(&ring))
        cr_skip_test("io_uring is not allowed: %s", strerror(errno));
    return ring;
}

static void register_buffer(const struct ring *ring)
{
    ring_register(ring, buffer + 1, sizeof buffer - 1);
}

static void check_buffers_come_and_go(void)
{
    cr_assert_eq(pinned_buffers(), 0);
    struct ring first = new_ring();
    cr_assert_eq(pinned_buffers(), 0);
    register_buffer(&first);
    cr_assert_eq(pinned_buffers(), 1);
    struct ring second = new_ring();
    register_buffer(&second);
    cr_assert_eq(pinned_buffers(), 2);
    ring_unregister(&first);
    cr_assert_eq(pinned_buffers(), 1);
    cr_assert(dup(second.fd) >= 0 && close(second.fd) == 0);
    cr_assert_eq(pinned_buffers(), 1);
}

Test(pinned, registered_buffers_are_listed)
{
    check_buffers_come_and_go();
}

Test(pinned, also_without_privileges)
{
    if (getuid() == 0)
        cr_assert_eq(setuid(NOBODY), 0);
    check_buffers_come_and_go();
}

Test(pinned, also_on_a_kernel_that_only_lists_its_mappings)
{
    forbid(SYS_ioctl, SECCOMP_RET_ERRNO | ENOTTY);
    check_buffers_come_and_go();
}

static void open_many_descriptors(void)
{
    for (int i = 0; i < 900; i++)
        cr_assert_geq(dup(STDERR_FILENO), 0);
}

Test(pinned, also_beyond_many_descriptors)
{
    open_many_descriptors();
    struct ring ring = new_ring();
    register_buffer(&ring);
    // Otherwise a miss in the page cache could pass for a direct read.
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    int count = 0;
    cr_assert(tam_os_visit_pinned(count_buffer, &count) || usage.ru_inblock > 0);
    cr_assert_eq(count, 1);
}

Test(pinned, also_in_a_ring_that_is_not_described_every_time)
{
    if (getuid() == 0)
        cr_assert_eq(setuid(NOBODY), 0);
    struct ring ring = new_ring();
    int files[500];
    for (size_t i = 0; i < 500; i++)
        files[i] = ring.pipe[0];
    cr_assert_eq(syscall(SYS_io_uring_register, ring.fd, IORING_REGISTER_FILES, files, 500), 0);
    int count = 0;
    tam_os_visit_pinned(count_buffer, &count);
    register_buffer(&ring);
    tam_os_visit_pinned(count_buffer, &count);
    cr_assert_eq(count, 1);
}

Test(pinned, a_ring_without_a_descriptor_may_have_any)
{
    struct ring ring = new_ring();
    close(ring.fd);
    cr_assert_eq(pinned_buffers(), UNKNOWN);
    munmap(ring.queues, 4096);
    munmap(ring.entries, 4096);
    cr_assert_eq(pinned_buffers(), 0);
}

Test(pinned, a_ring_without_a_mapping_may_have_its_queues_anywhere)
{
    struct ring ring = new_ring();
    munmap(ring.queues, 4096);
    munmap(ring.entries, 4096);
    cr_assert_eq(pinned_buffers(), UNKNOWN);
    close(ring.fd);
    cr_assert_eq(pinned_buffers(), 0);
}

// It is bound to no interface.
static int new_xdp_socket(void)
{
    enum { XDP_FAMILY = 44 };
    int fd = socket(XDP_FAMILY, SOCK_RAW, 0);
    if (fd < 0)
        cr_skip_test("AF_XDP is not allowed: %s", strerror(errno));
    return fd;
}

Test(pinned, an_xdp_socket_may_have_its_buffers_anywhere)
{
    int pair[2];
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    for (int round = 0; round < 2; round++) {
        cr_assert_eq(pinned_buffers(), 0);
        int fd = new_xdp_socket();
        cr_assert_eq(pinned_buffers(), UNKNOWN);
        close(fd);
        cr_assert_eq(pinned_buffers(), 0);
        if (round == 0)
            open_many_descriptors();
    }
}

Test(pinned, so_may_one_that_only_a_mapping_keeps_open)
{
    enum { XDP_LEVEL = 283, QUEUE_BYTES = 4096 };
    int fd = new_xdp_socket();
    cr_assert_eq(setsockopt(fd, XDP_LEVEL, XDP_RX_RING, &(int){512}, sizeof(int)), 0);
    void *queue = mmap(NULL, QUEUE_BYTES, PROT_READ, MAP_SHARED, fd, XDP_PGOFF_RX_RING);
    cr_assert(queue != MAP_FAILED && close(fd) == 0);
    cr_assert_eq(pinned_buffers(), UNKNOWN);
    munmap(queue, QUEUE_BYTES);
    cr_assert_eq(pinned_buffers(), 0);
}

Test(pinned, an_asynchronous_direct_read_may_go_anywhere)
{
    int file = open("/proc/self/exe", O_RDONLY | O_DIRECT);
    if (file < 0)
        cr_skip_test("this file system has no O_DIRECT");
    cr_assert_eq(pinned_buffers(), 0);
    aio_context_t aio = 0;
    if (syscall(SYS_io_setup, 1, &aio) != 0)
        cr_skip_test("io_setup: %s", strerror(errno));
    cr_assert_eq(pinned_buffers(), UNKNOWN);
    close(file);
    cr_assert_eq(pinned_buffers(), 0);
}

Test(pinned, nothing_is_known_without_proc)
{
    forbid(SYS_openat, SECCOMP_RET_ERRNO | ENOENT);
    cr_assert_eq(pinned_buffers(), UNKNOWN);
}
