// The least of io_uring that reads from a pipe into a registered buffer.
#pragma once

#include "system.h"

#include <linux/io_uring.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

// How much of a ring the kernel shows.
enum ring_sort { RING_MAPPED, RING_WITHOUT_MAPPING, RING_WITHOUT_DESCRIPTOR };

struct ring {
    int fd; // Or its index among the calling thread's rings.
    enum ring_sort sort;
    int pipe[2];
    struct io_uring_params layout;
    char *queues;
    struct io_uring_sqe *entries;
};

// False if the kernel or a sandbox does not allow io_uring.
OUTLINE bool ring_open(struct ring *ring)
{
    *ring = (struct ring){0};
    ring->fd = (int)syscall(SYS_io_uring_setup, 1, &ring->layout);
    if (ring->fd < 0)
        return false;
    int both = PROT_READ | PROT_WRITE;
    ring->queues = mmap(NULL, 4096, both, MAP_SHARED, ring->fd, IORING_OFF_SQ_RING);
    ring->entries = mmap(NULL, 4096, both, MAP_SHARED, ring->fd, IORING_OFF_SQES);
    CHECK(pipe(ring->pipe) == 0 && ring->queues != MAP_FAILED && ring->entries != MAP_FAILED,
          "cannot set up a ring: %s", strerror(errno));
    return true;
}

// Its queues are in the program's memory. False before Linux 6.5.
OUTLINE bool ring_open_hidden(struct ring *ring, enum ring_sort sort)
{
    enum { NO_MMAP = 1 << 14, REGISTERED_FD_ONLY = 1 << 15, PAGE = 65536 };
    char *memory =
        mmap(NULL, 2 * (size_t)PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED, "mmap: %s", strerror(errno));
    *ring = (struct ring){.sort = sort, .queues = memory, .entries = (void *)(memory + PAGE)};
    ring->layout.flags = NO_MMAP | (sort == RING_WITHOUT_DESCRIPTOR ? REGISTERED_FD_ONLY : 0);
    // Each address is the last member, which older headers call reserved.
    size_t bytes = sizeof(uint64_t);
    memcpy((char *)(&ring->layout.cq_off + 1) - bytes, (void *)&ring->queues, bytes);
    memcpy((char *)(&ring->layout.sq_off + 1) - bytes, (void *)&ring->entries, bytes);
    ring->fd = (int)syscall(SYS_io_uring_setup, 1, &ring->layout);
    return ring->fd >= 0 && pipe(ring->pipe) == 0;
}

OUTLINE long ring_control(const struct ring *ring, unsigned request, void *argument, unsigned count)
{
    unsigned by_index = ring->sort == RING_WITHOUT_DESCRIPTOR ? 1U << 31 : 0;
    return syscall(SYS_io_uring_register, ring->fd, request | by_index, argument, count);
}

OUTLINE void ring_register(const struct ring *ring, void *buffer, size_t bytes)
{
    CHECK(ring_control(ring, IORING_REGISTER_BUFFERS, &(struct iovec){buffer, bytes}, 1) == 0,
          "io_uring_register: %s", strerror(errno));
}

OUTLINE void ring_unregister(const struct ring *ring)
{
    CHECK(ring_control(ring, IORING_UNREGISTER_BUFFERS, NULL, 0) == 0, "io_uring_register: %s",
          strerror(errno));
}

// Has the kernel copy into the registered buffer.
OUTLINE void ring_copy(struct ring *ring, void *to, const void *from, unsigned bytes)
{
    CHECK(write(ring->pipe[1], from, bytes) == (ssize_t)bytes, "write failed");
    unsigned *tail = (unsigned *)(ring->queues + ring->layout.sq_off.tail);
    unsigned *head = (unsigned *)(ring->queues + ring->layout.cq_off.head);
    ring->entries[0] = (struct io_uring_sqe){
        .opcode = IORING_OP_READ_FIXED, .fd = ring->pipe[0], .addr = (uintptr_t)to, .len = bytes};
    __atomic_store_n(tail, *tail + 1, __ATOMIC_RELEASE);
    unsigned by_index = ring->sort == RING_WITHOUT_DESCRIPTOR ? 1U << 4 : 0;
    CHECK(syscall(SYS_io_uring_enter, ring->fd, 1, 1, IORING_ENTER_GETEVENTS | by_index, NULL, 0) ==
              1,
          "io_uring_enter: %s", strerror(errno));
    struct io_uring_cqe *done = (struct io_uring_cqe *)(ring->queues + ring->layout.cq_off.cqes);
    CHECK(done[*head % ring->layout.cq_entries].res == (int)bytes, "the read fell short");
    __atomic_store_n(head, *head + 1, __ATOMIC_RELEASE);
}
