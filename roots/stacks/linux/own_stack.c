#include "roots/stacks/linux/own_stack.h"

#include "gc/os/memory.h"
#include "roots/stacks/peek.h"
#include "roots/threads/linux/libc.h"

#include <sys/auxv.h>
#include <sys/resource.h>

char *tam_initial_stack_bottom(void)
{
    return (char *)tam_align_down(getauxval(AT_RANDOM), 16);
}

bool tam_own_stack_find(struct tam_thread *thread)
{
    struct tam_stack_bounds *own = &thread->own_stack;
    if (own->high || !thread->handle || tam_libc_find_stack(thread->handle, own))
        return true;
    if (thread->id != tam_process_id)
        return false;
    char *bottom = tam_initial_stack_bottom();
    char *low = (char *)tam_align_down((uintptr_t)bottom, tam_os_page_size());
    *own = (struct tam_stack_bounds){.low = low, .high = bottom, .anonymous = true};
    thread->own_stack_grows = true;
    return true;
}

static bool has_modest_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur <= TAM_GIB;
}

static enum tam_answer grow_by_reading(struct tam_stack_bounds *stack, const char *low)
{
    tam_word word;
    while (stack->low > low && tam_peek(&word, stack->low - sizeof word, sizeof word))
        stack->low -= tam_os_page_size();
    return stack->low > low ? TAM_NO : TAM_YES;
}

// The initial stack is mapped only as far as it was ever used, and the kernel keeps a gap below.
// Reading there may make it grow up to its limit, so that is the last resort. An emulator maps all
// of it at once, with a guard page instead of the gap.
static enum tam_answer grow_to(struct tam_stack_bounds *stack, const char *address)
{
    char *low = (char *)tam_align_down((uintptr_t)address, tam_os_page_size());
    if (tam_is_emulated())
        return grow_by_reading(stack, low);
    // In steps, as the kernel goes through every mapping in a range, and coroutines have thousands.
    enum tam_answer answer = TAM_YES;
    for (size_t step = tam_os_page_size(); answer == TAM_YES && stack->low > low; step *= 2) {
        char *next = stack->low - tam_min(step, (size_t)(stack->low - low));
        answer = tam_is_mapped(next, stack->low);
        if (answer == TAM_YES)
            stack->low = next;
    }
    return answer == TAM_UNKNOWN && has_modest_limit() ? grow_by_reading(stack, low) : answer;
}

enum tam_answer tam_own_stack_contains(struct tam_thread *thread, const char *address)
{
    struct tam_stack_bounds *own = &thread->own_stack;
    if (address > own->high)
        return TAM_NO;
    if (address >= own->low)
        return TAM_YES;
    return thread->own_stack_grows ? grow_to(own, address) : TAM_NO;
}

bool tam_own_stack_report_whole(const struct tam_visit *visit, struct tam_thread *thread, char *sp)
{
    struct tam_stack_bounds *own = &thread->own_stack;
    size_t page = tam_os_page_size();
    for (size_t step = page; thread->own_stack_grows && step >= page;) {
        enum tam_answer grown = grow_to(own, own->low - step);
        if (grown == TAM_UNKNOWN)
            return false;
        step = grown == TAM_YES ? 2 * step : step / 2;
    }
    char *begin = sp > own->low && sp <= own->high ? sp : own->low;
    // Copied, because runtimes put guard pages of their own inside it.
    if (own->anonymous)
        tam_report_touched(tam_report_copy, visit, TAM_ROOT_STACK, begin, own->high);
    else
        tam_report_sparse(tam_report_copy, visit, TAM_ROOT_STACK, begin, own->high);
    return true;
}
