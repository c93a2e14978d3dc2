#include "gc/os/memory.h"

#include "gc/os/system.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { READ_WRITE = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

size_t tam_os_page_size(void)
{
    return (size_t)getpagesize();
}

void *tam_os_map(size_t bytes)
{
    long result = tam_syscall(SYS_mmap, NULL, bytes, READ_WRITE, ANONYMOUS, -1, 0);
    if (result < 0)
        return NULL;
    // A stack that nobody has described is scanned to the end of its mapping. This harmless advice
    // keeps the kernel from merging one with the collector's tables, which are full of addresses.
    tam_syscall(SYS_madvise, result, bytes, MADV_RANDOM);
    return (void *)result;
}

int tam_os_map_at(void *address, size_t bytes, bool executable)
{
    // The kernel honours a hint whenever the range is free.
    long result = tam_syscall(SYS_mmap, address, bytes, READ_WRITE | (executable ? PROT_EXEC : 0),
                              ANONYMOUS, -1, 0);
    if (result < 0)
        return (int)-result;
    if ((void *)result == address)
        return 0;
    tam_os_unmap((void *)result, bytes);
    return EEXIST;
}

void *tam_os_remap(void *address, size_t old_bytes, size_t new_bytes)
{
    long result = tam_syscall(SYS_mremap, address, old_bytes, new_bytes, MREMAP_MAYMOVE);
    return result < 0 ? NULL : (void *)result;
}

void tam_os_unmap(void *address, size_t bytes)
{
    tam_syscall(SYS_munmap, address, bytes);
}

bool tam_os_release(void *address, size_t bytes)
{
    return tam_syscall(SYS_madvise, address, bytes, MADV_DONTNEED) == 0;
}

void tam_os_prefer_huge_pages(void *address, size_t bytes)
{
    tam_syscall(SYS_madvise, address, bytes, MADV_HUGEPAGE);
}

void tam_os_collapse(void *address, size_t bytes)
{
    enum { COLLAPSE = 25 }; // Newer than many headers.
    tam_syscall(SYS_madvise, address, bytes, COLLAPSE);
}

void tam_os_populate(void *address, size_t bytes)
{
    enum { POPULATE_WRITE = 23 }; // Newer than many headers.
    tam_syscall(SYS_madvise, address, bytes, POPULATE_WRITE);
}

bool tam_os_guard(void *address, size_t bytes)
{
    return tam_syscall(SYS_mprotect, address, bytes, PROT_NONE) == 0;
}
