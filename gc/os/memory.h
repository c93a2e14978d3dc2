// Pages from the kernel. All of it is safe while threads are stopped, and keeps errno.
// Memory mapped here is no root.
#pragma once

#include "gc/os/base.h"

// A stretch of the address space, whoever mapped it.
struct tam_mapping {
    char *begin;
    char *end;
    uint64_t inode; // 0 for private memory that no file backs, whose untouched pages hold zeros.
    bool readable;
    bool writable; // And readable.
    bool shared;
};

size_t tam_os_page_size(void);

// Zeroed, private, readable and writable. NULL if the kernel refuses.
void *tam_os_map(size_t bytes);
// The same for a stack, with a guard at its low end. Returns its top.
void *tam_os_map_stack(size_t bytes);
// Maps at exactly this address, without replacing anything. Returns 0 or an error number,
// which is EEXIST if the address cannot be had. Some systems can track writes only to memory that
// was mapped as heap.
enum tam_map_use { TAM_MAP_TABLE, TAM_MAP_HEAP, TAM_MAP_EXECUTABLE_HEAP };
int tam_os_map_at(void *address, size_t bytes, enum tam_map_use use);
// May move the mapping. On failure returns NULL and leaves it as it was.
void *tam_os_remap(void *address, size_t old_bytes, size_t new_bytes);
void tam_os_unmap(void *address, size_t bytes);
// Makes a mapping longer where it is. False if the system cannot.
bool tam_os_extend(void *address, size_t old_bytes, size_t new_bytes);
// Moves a mapping's pages, without copying, into a longer one, and unmaps it. If the
// system cannot, returns false; then `from` is as it was, and `to` is good only for unmapping.
bool tam_os_move(void *from, size_t old_bytes, void *to, size_t new_bytes);

// Gives whole pages back to the system. If it returns true they read as zeros from now on.
bool tam_os_release(void *address, size_t bytes);
// Asks for huge pages, or for small ones even where huge ones are the default.
void tam_os_advise_huge_pages(void *address, size_t bytes, bool huge);
// A hint that whole pages are about to be written. One call costs less than a fault for each.
void tam_os_populate(void *address, size_t bytes);
// Makes whole pages fault on any access.
bool tam_os_guard(void *address, size_t bytes);

// What the whole process has resident, or 0 if that is not known. Takes several microseconds.
size_t tam_os_resident_bytes(void);

// How many page faults the process has had that read nothing from storage, or 0 if that is unknown.
size_t tam_os_page_faults(void);

// All of the process's private, writable memory, touched or not, or 0 if that is not known.
size_t tam_os_data_bytes(void);

// All that is mapped through these calls now.
size_t tam_os_mapped_bytes(void);
// For each system's part of them: adds to that, or subtracts a negated size.
void tam_os_count_mapped(size_t bytes);
