// The process's io_uring instances, which the kernel lists nowhere but among its descriptors. An
// AF_XDP socket or a VFIO device is listed as a ring that has no mapping, since its memory may be
// anywhere too. Needs the collector lock.
#pragma once

#include "gc/os/vector.h"

#define TAM_RING_NAME "anon_inode:[io_uring]"

struct tam_ring {
    int fd;
    uint64_t inode;
    bool made_by_root;
    // For the caller; false in a ring that has just been found.
    bool mapped; // An update clears it.
    bool has_files;
    bool is_slow_to_describe;
};

typedef TAM_VECTOR(struct tam_ring) tam_ring_vector;
extern TAM_HIDDEN tam_ring_vector tam_rings;

// The kernel's first table, so a process with few descriptors has all of them examined each time.
enum { TAM_DESCRIPTORS_PER_UPDATE = 64 };

// Drops the rings that have been closed, and looks for new ones in a table of this size: among all
// descriptors, or else the next few. False if some could not be examined.
bool tam_rings_update(size_t table_size, bool examines_all);

// A search of the whole table for io_uring instances, in as many calls as their deadlines make it
// take. Returns whether it has reached the end.
bool tam_rings_search(size_t table_size, uint64_t deadline_ns);
// Whether it has had to leave a descriptor out.
bool tam_rings_search_has_failed(void);
// The first asks for it to begin again, and takes no lock. The second does so, if that was asked.
void tam_rings_restart_search(void);
bool tam_rings_begin_search_if_due(void);

// The ring with this inode, for which the whole table is searched if need be. NULL if none is open.
struct tam_ring *tam_ring_with_inode(uint64_t inode, size_t table_size);
