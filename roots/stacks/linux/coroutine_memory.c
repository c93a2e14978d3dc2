// Each stack is mapped by itself, and the kernel merges neighbours into one mapping. Unmapping one
// would split that again, so a free stack gives back its pages and keeps its addresses.
#include "roots/stacks/coroutine_memory.h"

#include "gc/os/memory.h"
#include "gc/os/system.h"
#include "gc/os/vector.h"
#include "roots/stacks/linux/peek.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

// From Linux 6.13, a guard page that leaves the mapping whole.
enum { MADVISE_GUARD_INSTALL = 102 };
// On older kernels each guard costs two mappings. This leaves three quarters of the default limit.
enum { MOST_PROTECTED_GUARDS = 8192 };

// By the logarithm of their size.
static TAM_VECTOR(char *) free_stacks[__builtin_ctzl(TAM_LARGEST_STACK) + 1];
static size_t protected_guards;

static char *map_stack(size_t bytes)
{
    size_t page = tam_os_page_size();
    char *guard = tam_os_map(page + bytes);
    if (!guard)
        return NULL;
    tam_syscall(SYS_madvise, guard, page + bytes, MADV_NOHUGEPAGE);
    // qemu-user reports success for advice that it ignores.
    bool guarded =
        !tam_is_emulated() && tam_syscall(SYS_madvise, guard, page, MADVISE_GUARD_INSTALL) == 0;
    if (!guarded && protected_guards < MOST_PROTECTED_GUARDS)
        protected_guards += tam_os_guard(guard, page);
    return guard + page;
}

char *tam_stack_memory_take(size_t *bytes)
{
    if (*bytes > TAM_LARGEST_STACK)
        return NULL;
    size_t size = tam_max(TAM_SMALLEST_STACK, tam_os_page_size());
    while (size < *bytes)
        size *= 2;
    *bytes = size;
    __auto_type spare = &free_stacks[__builtin_ctzl(size)];
    return spare->count > 0 ? spare->items[--spare->count] : map_stack(size);
}

void tam_stack_memory_give(char *low, size_t bytes)
{
    __auto_type spare = &free_stacks[__builtin_ctzl(bytes)];
    if (!tam_os_release(low, bytes) || !tam_vector_push(spare, low))
        tam_os_unmap(low - tam_os_page_size(), tam_os_page_size() + bytes);
}

bool tam_count_page_faults(uint64_t *count)
{
    struct rusage usage = {0};
    bool known = tam_syscall(SYS_getrusage, RUSAGE_SELF, &usage) == 0 && usage.ru_minflt > 0;
    *count = (uint64_t)usage.ru_minflt;
    return known;
}
