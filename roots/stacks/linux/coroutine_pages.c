#include "roots/stacks/coroutine_memory.h"

#include "gc/os/memory.h"
#include "roots/stacks/peek.h"

#include <sys/resource.h>
#include <sys/syscall.h>

// From Linux 6.13, a guard page that leaves the mapping whole.
enum { MADVISE_GUARD_INSTALL = 102 };
// On older kernels each guard costs two mappings. This leaves three quarters of the default limit.
enum { MOST_PROTECTED_GUARDS = 8192 };

static size_t protected_guards;

char *tam_stack_make_guard(char *guard)
{
    size_t page = tam_os_page_size();
    // qemu-user reports success for advice that it ignores.
    bool guarded =
        !tam_is_emulated() && tam_syscall(SYS_madvise, guard, page, MADVISE_GUARD_INSTALL) == 0;
    if (!guarded && protected_guards < MOST_PROTECTED_GUARDS)
        protected_guards += tam_os_guard(guard, page);
    return guard + page;
}

bool tam_count_page_faults(uint64_t *count)
{
    struct rusage usage = {0};
    bool known = tam_syscall(SYS_getrusage, RUSAGE_SELF, &usage) == 0 && usage.ru_minflt > 0;
    *count = (uint64_t)usage.ru_minflt;
    return known;
}
