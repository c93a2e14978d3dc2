// The process's io_uring instances, which the kernel lists nowhere but among its descriptors.
// Needs the collector lock.
#pragma once

#include "gc/os/vector.h"

#define TAM_RING_NAME "anon_inode:[io_uring]"

struct tam_ring {
    int fd;
    uint64_t inode;
    bool made_by_root;
    // For the caller; false in a ring that has just been found.
    bool mapped;
    bool has_files;
    bool is_slow_to_describe;
};

typedef TAM_VECTOR(struct tam_ring) tam_ring_vector;
extern TAM_HIDDEN tam_ring_vector tam_rings;

// Drops the rings that have been closed, and looks for new ones among the next few descriptors of
// a table of this size. False if some could not be examined.
bool tam_rings_update(size_t table_size);

// The ring with this inode, for which the whole table is searched if need be. NULL if none is open.
struct tam_ring *tam_ring_with_inode(uint64_t inode, size_t table_size);
