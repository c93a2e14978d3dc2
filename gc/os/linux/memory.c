#include "gc/os/memory.h"

#include "gc/os/settings.h"
#include "gc/os/system.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { READ_WRITE = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

size_t tam_os_page_size(void)
{
    return (size_t)getpagesize();
}

// A stack that nobody has described is scanned for as far as memory goes on above it. So the
// collector's tables, which are full of addresses, are asked for far from the program's mappings:
// from a random place between AddressSanitizer's shadow and the heap, or between the heap's two
// regions in a small address space. The kernel puts a mapping elsewhere if the place is taken.
static uintptr_t next_place(size_t bytes)
{
    static uintptr_t asked;
    uint64_t initial_stack = getauxval(AT_RANDOM);
    bool is_small = initial_stack < (uintptr_t)1 << 46;
    uintptr_t lowest = is_small ? (uintptr_t)0x18 << 32 : (uintptr_t)0x18 << 40;
    uintptr_t span = is_small ? (uintptr_t)0x4 << 32 : (uintptr_t)0x4 << 40;
    uintptr_t before =
        __atomic_fetch_add(&asked, tam_align_up(bytes, tam_os_page_size()), __ATOMIC_RELAXED);
    // Two copies of Tamis in one process get different places.
    uint64_t seed = initial_stack ^ (uintptr_t)&asked;
    return lowest + (tam_align_down(tam_random(&seed), 2 * TAM_MIB) + before) % span;
}

void *tam_os_map(size_t bytes)
{
    long result = tam_syscall(SYS_mmap, next_place(bytes), bytes, READ_WRITE, ANONYMOUS, -1, 0);
    if (result < 0)
        return NULL;
    tam_os_count_mapped(bytes);
    return (void *)result;
}

// Valgrind takes a switch to a stack nearer than this for a call with a large frame.
#define STACK_DISTANCE (2 * TAM_MIB)

void *tam_os_map_stack(size_t bytes)
{
    next_place(STACK_DISTANCE);
    char *stack = tam_os_map(bytes);
    next_place(STACK_DISTANCE);
    if (!stack)
        return NULL;
    tam_os_guard(stack, tam_os_page_size());
    return stack + bytes;
}

int tam_os_map_at(void *address, size_t bytes, enum tam_map_use use)
{
    bool executable = use == TAM_MAP_EXECUTABLE_HEAP;
    // The kernel honours a hint whenever the range is free.
    long result = tam_syscall(SYS_mmap, address, bytes, READ_WRITE | (executable ? PROT_EXEC : 0),
                              ANONYMOUS, -1, 0);
    if (result < 0)
        return (int)-result;
    tam_os_count_mapped(bytes);
    if ((void *)result == address)
        return 0;
    tam_os_unmap((void *)result, bytes);
    return EEXIST;
}

void *tam_os_remap(void *address, size_t old_bytes, size_t new_bytes)
{
    // Left to itself, the kernel would move it among the program's mappings.
    void *place = tam_os_map(new_bytes);
    long result = tam_syscall(SYS_mremap, address, old_bytes, new_bytes,
                              MREMAP_MAYMOVE | (place ? MREMAP_FIXED : 0), place);
    if (result >= 0) {
        tam_os_count_mapped((place ? 0 : new_bytes) - old_bytes);
        return (void *)result;
    }
    // A sandbox may refuse the call. The kernel may have unmapped the place before it failed.
    if (place)
        tam_os_unmap(place, new_bytes);
    void *copy = tam_os_map(new_bytes);
    if (copy) {
        memcpy(copy, address, tam_min(old_bytes, new_bytes));
        tam_os_unmap(address, old_bytes);
    }
    return copy;
}

void tam_os_unmap(void *address, size_t bytes)
{
    if (tam_syscall(SYS_munmap, address, bytes) == 0)
        tam_os_count_mapped(-bytes);
}

bool tam_os_extend(void *address, size_t old_bytes, size_t new_bytes)
{
    if (tam_syscall(SYS_mremap, address, old_bytes, new_bytes, 0) < 0)
        return false;
    tam_os_count_mapped(new_bytes - old_bytes);
    return true;
}

bool tam_os_move(void *from, size_t old_bytes, void *to, size_t new_bytes)
{
    if (tam_syscall(SYS_mremap, from, old_bytes, new_bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to) < 0)
        return false;
    tam_os_count_mapped(-old_bytes);
    return true;
}

bool tam_os_release(void *address, size_t bytes)
{
    return tam_syscall(SYS_madvise, address, bytes, MADV_DONTNEED) == 0;
}

void tam_os_advise_huge_pages(void *address, size_t bytes, bool huge)
{
    tam_syscall(SYS_madvise, address, bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

void tam_os_populate(void *address, size_t bytes)
{
    enum { POPULATE_WRITE = 23 }; // From Linux 5.14, which is newer than some headers.
    tam_syscall(SYS_madvise, address, bytes, POPULATE_WRITE);
}

bool tam_os_guard(void *address, size_t bytes)
{
    return tam_syscall(SYS_mprotect, address, bytes, PROT_NONE) == 0;
}

size_t tam_os_page_faults(void)
{
    struct rusage usage = {0};
    tam_syscall(SYS_getrusage, RUSAGE_SELF, &usage);
    return (size_t)usage.ru_minflt;
}

// Each figure in the file counts pages.
static size_t read_size(int figures_before)
{
    char text[160];
    const char *at = tam_read_file("/proc/self/statm", text, sizeof text) ? text : NULL;
    for (int skipped = 0; at && skipped < figures_before; skipped++)
        at = strchr(at + 1, ' ');
    size_t pages;
    return at && tam_read_digits(at + 1, &pages) ? pages * tam_os_page_size() : 0;
}

size_t tam_os_resident_bytes(void)
{
    return read_size(1);
}

size_t tam_os_data_bytes(void)
{
    return read_size(5);
}
