// Each thread's stack pointer leads to the stack that it is on, and a switch through Tamis to the
// one that it left. Any other stack in the survey is parked: by SwitchToFiber, whose record says
// how much of it is in use, or else by some other switch, and then all of it is a root.
#include "roots/stacks/windows/stack.h"

#include "gc/heap/extent.h"
#include "gc/os/windows/api.h"
#include "roots/stacks/coroutine_index.h"
#include "roots/stacks/coroutine_scan.h"
#include "roots/stacks/inner_stack.h"
#include "roots/stacks/windows/fibers.h"
#include "roots/windows/survey.h"

// Some thread has left a stack by a switch that nothing recorded, so a fiber's record may be stale.
static bool has_unrecorded_switch;

char *tam_own_stack_bottom(void)
{
    return tam_own_thread_block()->frames.StackBase;
}

char *tam_stack_pointer_of(const struct tam_thread *thread)
{
    return thread == tam_self ? thread->saved_sp : thread->sp;
}

// There is no makecontext. A running thread's inner stack shows in the bounds that it states.
bool tam_has_inner_stack(tam_reporter *read, char *low, char *begin, const char *high, size_t slack)
{
    (void)read, (void)low, (void)begin, (void)high, (void)slack;
    return false;
}

// The word at the low end of a dead thread's stack. It is no pointer.
static uintptr_t seal_for(const char *low)
{
    return ~(uintptr_t)low;
}

void tam_stacks_seal_own(void)
{
    char *low = tam_own_thread_block()->frames.StackLimit;
    char *frame = __builtin_frame_address(0);
    if (frame > low + TAM_KIB && frame < tam_own_stack_bottom())
        *(tam_word *)low = seal_for(low);
}

static void report_system_stack(const struct tam_visit *visit, struct tam_system_stack *stack,
                                enum tam_root_sort sort, const char *from)
{
    stack->is_reported = true;
    tam_report_surveyed(visit, sort, from, stack->high);
}

// If the stated top is inside, the thread is on a local array, and older frames lie below that.
static bool is_on_inner_stack(const struct tam_thread *thread, const char *sp, const char *high)
{
    return thread->stated_top >= sp && thread->stated_top < high;
}

static void report_foreign_stack(const struct tam_visit *visit, struct tam_thread *thread, char *sp)
{
    char *low;
    char *high;
    if (tam_heap_extent(sp - 1, &low, &high)) {
        // Nothing but this stack pointer may lead to the object.
        tam_report_copied(visit, TAM_ROOT_REGISTERS, &sp, sizeof sp, &sp);
        tam_report(visit, TAM_ROOT_STACK, low, high);
        return;
    }
    const struct tam_region *region = tam_region_at(sp - 1);
    if (!region)
        return; // In the pool, which is a root anyway.
    // It ends where the thread or the program says, or else it may go on as far as the memory does.
    const char *from = sp;
    const char *end = tam_survey_next_readable(&from, (const char *)UINTPTR_MAX);
    const char *declared = *tam_declared_bottom(thread);
    if (thread->stated_top >= sp && thread->stated_top <= end)
        end = thread->stated_top;
    else if (declared >= sp && declared <= end)
        end = declared;
    tam_report_surveyed(visit, TAM_ROOT_STACK, sp, end);
}

// Where the thread switched from, if that was a system stack and it has not since jumped back.
static char *noted_sp(const struct tam_thread *thread)
{
    char *noted = thread->parked.sp;
    return tam_survey_covers(noted, sizeof(tam_word)) && tam_system_stack_at(noted) &&
                   *(const tam_word *)noted == tam_note_seal(&thread->parked)
               ? noted
               : NULL;
}

static void report_coroutine(const struct tam_visit *visit, const struct tam_thread *thread,
                             struct tamis_stack *coroutine, char *sp)
{
    tam_coroutine_note_running(visit, coroutine);
    bool is_inner = is_on_inner_stack(thread, sp, coroutine->high - TAM_START_FRAME_BYTES);
    tam_report(visit, TAM_ROOT_COROUTINE, is_inner ? coroutine->low : sp, coroutine->high);
}

// NULL unless the program's corrector moves it.
static char *corrected(const struct tam_thread *thread, char *sp)
{
    void *moved = sp;
    if (tam_sp_corrector)
        tam_sp_corrector(&moved, thread->handle);
    return moved == sp ? NULL : moved;
}

bool tam_stacks_report(const struct tam_visit *visit, struct tam_thread *thread)
{
    char *sp = tam_stack_pointer_of(thread);
    struct tamis_stack *announced = tam_coroutine_announced_at(thread, sp);
    struct tamis_stack *coroutine = announced ? announced : tam_coroutine_at(sp);
    struct tam_system_stack *stack = tam_system_stack_at(sp);
    tam_coroutine_check_arrival(thread, coroutine);
    char *noted = noted_sp(thread);
    thread->own_stack = (struct tam_stack_bounds){0};
    if (coroutine) {
        report_coroutine(visit, thread, coroutine, sp);
        if (announced && noted && !thread->parked.is_doubted)
            report_system_stack(visit, tam_system_stack_at(noted), TAM_ROOT_STACK, noted);
        else
            has_unrecorded_switch = true;
    } else if (stack) {
        thread->own_stack = (struct tam_stack_bounds){.low = stack->low, .high = stack->high};
        bool is_inner = is_on_inner_stack(thread, sp, stack->high);
        report_system_stack(visit, stack, TAM_ROOT_STACK,
                            is_inner || corrected(thread, sp) ? stack->low : sp);
    } else {
        report_foreign_stack(visit, thread, sp);
        has_unrecorded_switch = true;
    }
    // The thread may have come from a stack that is neither described nor the system's.
    if (thread->parked.sp && !noted && coroutine)
        report_foreign_stack(visit, thread, thread->parked.sp);
    // In the middle of a switch nothing else may reach the owner of the stack that comes next.
    if (thread->coroutine && (noted || !stack))
        tam_coroutine_keep_owner(visit, thread->coroutine);
    tam_fiber_report_running(visit, thread);
    return true;
}

void tam_stacks_pass_over(const struct tam_thread *thread)
{
    struct tam_system_stack *stack = tam_system_stack_at(thread->stated_top);
    if (stack)
        stack->is_reported = true;
}

void tam_stacks_begin_visit(void)
{
    has_unrecorded_switch = false;
    tam_coroutines_begin_visit();
}

static bool is_parked(const struct tam_system_stack *stack)
{
    return !stack->is_reported && *(const tam_word *)stack->low != seal_for(stack->low) &&
           !tam_coroutine_at(stack->high);
}

static bool some_stack_lacks_record(void)
{
    for (size_t i = 0; i < tam_survey.stacks.count; i++)
        if (!tam_survey.stacks.items[i].fiber_sp && is_parked(&tam_survey.stacks.items[i]))
            return true;
    return false;
}

void tam_stacks_end_visit(const struct tam_visit *visit)
{
    if (some_stack_lacks_record())
        tam_fibers_report_records(visit, false);
    if (some_stack_lacks_record())
        tam_fibers_report_records(visit, true);
    for (size_t i = 0; i < tam_survey.stacks.count; i++) {
        struct tam_system_stack *stack = &tam_survey.stacks.items[i];
        bool has_sp = stack->fiber_sp && !has_unrecorded_switch;
        if (is_parked(stack))
            report_system_stack(visit, stack, TAM_ROOT_COROUTINE,
                                has_sp ? stack->fiber_sp : stack->low);
    }
    tam_coroutines_report_parked(visit);
}
