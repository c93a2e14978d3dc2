#include "gc/cycle/finalize.h"

#include "gc/weak/finalizers.h"

#include <errno.h>

// A finalizer that allocates must not start others without end, and one that jumps out must not
// stop them for good. So each level of nesting lets twice as many chances pass. And if this call is
// no deeper in the stack than the one that was running finalizers, that one has been left.
static bool run_unless_nested(void)
{
    static _Thread_local struct nesting {
        unsigned depth;
        unsigned passed;
        uintptr_t frame;
    } nesting;
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (frame >= nesting.frame)
        nesting = (struct nesting){0};
    if (nesting.depth > 0 && ++nesting.passed >> tam_min(nesting.depth + 3, 16) == 0)
        return false;
    struct nesting outer = {.depth = nesting.depth, .frame = nesting.frame};
    nesting = (struct nesting){.depth = outer.depth + 1, .frame = frame};
    int saved_errno = errno;
    bool any = tam_finalizers_run(SIZE_MAX) > 0;
    errno = saved_errno;
    nesting = outer;
    return any;
}

bool tam_finalize_or_notify(void)
{
    static GC_word notified_number;
    if (tam_likely(!tam_finalizers_ready()))
        return false;
    if (!GC_finalize_on_demand)
        return run_unless_nested();
    GC_word number = __atomic_load_n(&GC_gc_no, __ATOMIC_RELAXED);
    GC_finalizer_notifier_proc notifier = __atomic_load_n(&GC_finalizer_notifier, __ATOMIC_RELAXED);
    if (notifier && __atomic_exchange_n(&notified_number, number, __ATOMIC_RELAXED) != number)
        notifier();
    return false;
}
