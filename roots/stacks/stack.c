#include "roots/stacks/stack.h"

#include "gc/heap/extent.h"
#include "gc/os/memory.h"
#include "gc/os/system.h"
#include "roots/stacks/coroutine.h"
#include "roots/stacks/linux/entry_frame.h"
#include "roots/stacks/linux/mappings.h"
#include "roots/stacks/linux/peek.h"
#include "roots/threads/linux/context.h"
#include "roots/threads/linux/libc.h"

#include <gc.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>

// A declared bottom further than this from the stack pointer is left over from another stack.
#define DEEPEST_DECLARED_STACK (64 * TAM_MIB)

// Enough to reach the stack pointer in any processor's context.
enum { GENERAL_REGISTERS_BYTES = 288 };

// One thread's stacks, as they are being reported.
struct scan {
    const struct tam_visit *visit;
    struct tam_thread *thread;
    char *corrected_sp; // NULL unless the program's corrector moved it.
};

char *GC_stackbottom;
void (*tam_sp_corrector)(void **sp, void *thread_handle);

// Above the arguments and the environment, whose arrays the program may store pointers in.
static char *initial_stack_bottom(void)
{
    return (char *)tam_align_down(getauxval(AT_RANDOM), 16);
}

char *tam_own_stack_bottom(void)
{
    tam_threads_init();
    struct tam_stack_bounds stack;
    return tam_libc_find_stack(pthread_self(), &stack) ? stack.high : initial_stack_bottom();
}

void tam_stacks_init(void)
{
    if (tam_self)
        tam_self->primordial = true;
    if (!GC_stackbottom)
        GC_stackbottom = tam_own_stack_bottom();
}

char **tam_declared_bottom(struct tam_thread *thread)
{
    return !thread || thread->primordial ? &GC_stackbottom : &thread->declared_bottom;
}

static bool find_own_stack(struct tam_thread *thread)
{
    struct tam_stack_bounds *own = &thread->own_stack;
    if (own->high || !thread->handle || tam_libc_find_stack(thread->handle, own))
        return true;
    if (thread->id != tam_process_id)
        return false;
    *own = (struct tam_stack_bounds){
        .low = initial_stack_bottom(), .high = initial_stack_bottom(), .anonymous = true};
    thread->own_stack_grows = true;
    return true;
}

// The initial stack is mapped only as far as it was ever used, and the kernel keeps a gap below.
static bool grow_to(struct tam_stack_bounds *stack, const char *address)
{
    char *low = (char *)tam_align_down((uintptr_t)address, tam_os_page_size());
    // An emulator maps all of it at once, with a guard page instead of the gap.
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) == 0 && (size_t)(stack->high - low) > limit.rlim_cur &&
        tam_is_emulated())
        return false;
    tam_word word;
    if (!tam_is_mapped(low, stack->low) || !tam_peek(&word, low, sizeof word))
        return false;
    stack->low = low;
    return true;
}

static bool is_on_own_stack(struct tam_thread *thread, const char *sp)
{
    struct tam_stack_bounds *own = &thread->own_stack;
    if (sp > own->high)
        return false;
    return sp >= own->low || (thread->own_stack_grows && grow_to(own, sp));
}

// For when it is unknown how much of the stack is in use.
static void report_whole_own_stack(const struct scan *scan)
{
    struct tam_stack_bounds *own = &scan->thread->own_stack;
    size_t page = tam_os_page_size();
    for (size_t step = page; scan->thread->own_stack_grows && step >= page;)
        step = grow_to(own, own->low - step) ? 2 * step : step / 2;

    char *begin = own->low;
    if (scan->corrected_sp > begin && scan->corrected_sp <= own->high)
        begin = scan->corrected_sp;
    // Copied, because runtimes put guard pages of their own inside it.
    if (own->anonymous)
        tam_report_touched(tam_report_copy, scan->visit, TAM_ROOT_STACK, begin, own->high);
    else
        tam_report_copy(scan->visit, TAM_ROOT_STACK, begin, own->high);
}

static char *without_red_zone(char *sp, char *low)
{
    return (char *)tam_max((uintptr_t)sp - tam_red_zone_bytes, (uintptr_t)low);
}

static bool is_all_readable(char *begin, const char *end)
{
    size_t page = tam_os_page_size();
    for (char *at = begin; at < end; at = (char *)tam_align_down((uintptr_t)at, page) + page)
        if (!tam_is_readable(at))
            return false;
    return true;
}

// A stack that nobody has described: all that is known is that it goes up from here.
static void report_foreign_stack(const struct scan *scan, char *sp, char *begin)
{
    char *low;
    char *high;
    if (tam_heap_extent(sp - 1, &low, &high)) {
        tam_report_frames(scan->visit, TAM_ROOT_STACK, begin > low ? begin : low, high);
        return;
    }
    // In the middle of a switch this is another stack's bottom. Then it is below the stack pointer,
    // or beyond a guard page, or else covers more than enough.
    high = *tam_declared_bottom(scan->thread);
    if (high >= sp && (size_t)(high - sp) <= DEEPEST_DECLARED_STACK &&
        is_all_readable(begin, high)) {
        tam_report_frames(scan->visit, TAM_ROOT_STACK, begin, high);
        return;
    }
    struct tam_mapping mapping = tam_mapping_above(sp - 1);
    low = begin > mapping.begin ? begin : mapping.begin;
    if (mapping.anonymous)
        tam_report_touched(tam_report_copy, scan->visit, TAM_ROOT_STACK, low, mapping.end);
    else
        tam_report_copy(scan->visit, TAM_ROOT_STACK, low, mapping.end);
}

// `begin` is the stack pointer, less the red zone if that is in use.
static void report_plain_stack(const struct scan *scan, char *sp, char *begin)
{
    const struct tam_stack_bounds *own = &scan->thread->own_stack;
    if (!is_on_own_stack(scan->thread, sp)) {
        report_foreign_stack(scan, sp, begin);
        report_whole_own_stack(scan);
        return;
    }
    if (!is_on_own_stack(scan->thread, begin))
        begin = own->low;
    // If makecontext was given a local array for a stack, frames below that array may be live.
    if (scan->corrected_sp || tam_find_entry_frame(begin, own->high))
        report_whole_own_stack(scan);
    else
        tam_report_frames(scan->visit, TAM_ROOT_STACK, begin, own->high);
}

static void report_parked_own_stack(const struct scan *scan)
{
    const struct tam_note *note = &scan->thread->parked;
    if (!note->sp) {
        report_whole_own_stack(scan);
        return;
    }
    // What the thread left may not be its own stack, but an object.
    tam_report(scan->visit, TAM_ROOT_REGISTERS, &note->sp, &note->sp + 1);
    struct tam_visit visit = *scan->visit;
    visit.fake_stack = tam_surviving_fake_stack(note->fake_stack);
    report_plain_stack(&(struct scan){&visit, scan->thread, scan->corrected_sp}, note->sp,
                       note->sp);
}

static void report_running_stack(const struct scan *scan, char *sp, char *begin)
{
    struct tamis_stack *coroutine = tam_coroutine_announced_at(scan->thread, sp);
    if (!coroutine && !is_on_own_stack(scan->thread, sp))
        coroutine = tam_coroutine_search(sp);
    if (coroutine) {
        tam_coroutine_report_running(scan->visit, coroutine, begin);
        report_parked_own_stack(scan);
    } else {
        report_plain_stack(scan, sp, begin);
    }
}

bool tam_altstack_contains(const stack_t *altstack, const void *address)
{
    return (uintptr_t)address - (uintptr_t)altstack->ss_sp < altstack->ss_size;
}

// The frame of the signal that moved the thread to its alternate stack says where it came from.
static void report_altstack(const struct scan *scan, const stack_t *altstack, char *sp)
{
    char *high = (char *)altstack->ss_sp + altstack->ss_size;
    tam_report_frames(scan->visit, TAM_ROOT_STACK, without_red_zone(sp, altstack->ss_sp), high);

    bool found = false;
    size_t needed = offsetof(ucontext_t, uc_mcontext) + GENERAL_REGISTERS_BYTES;
    for (char *at = (char *)tam_align_up((uintptr_t)sp, sizeof(tam_word));
         at && at + needed <= high; at += sizeof(tam_word)) {
        const ucontext_t *frame = (const void *)at;
        if (frame->uc_link || frame->uc_stack.ss_sp != altstack->ss_sp ||
            frame->uc_stack.ss_size != altstack->ss_size)
            continue;
        // A handler's local variable can look like a frame, so every match is followed.
        char *interrupted = tam_context_sp(frame);
        if (interrupted && !tam_altstack_contains(altstack, interrupted) &&
            (tam_is_readable(interrupted) || tam_is_readable(interrupted + tam_os_page_size()))) {
            report_running_stack(scan, interrupted, without_red_zone(interrupted, NULL));
            found = true;
        }
    }
    if (!found)
        report_whole_own_stack(scan);
}

static stack_t altstack_of(const struct tam_thread *thread, const ucontext_t *context)
{
    stack_t altstack = {0};
    if (context)
        altstack = context->uc_stack;
    else if (thread == tam_self)
        tam_syscall(SYS_sigaltstack, NULL, &altstack);
    return altstack.ss_size ? altstack : thread->declared_altstack;
}

bool tam_stacks_report(const struct tam_visit *visit, struct tam_thread *thread)
{
    const ucontext_t *context = tam_thread_context(thread);
    char *sp = context ? tam_context_sp(context) : thread->saved_sp;
    if (!sp)
        return true;
    if (!find_own_stack(thread))
        return false;

    struct scan scan = {visit, thread, NULL};
    if (tam_sp_corrector) {
        void *corrected = sp;
        tam_sp_corrector(&corrected, (void *)thread->handle);
        scan.corrected_sp = corrected == sp ? NULL : corrected;
    }
    tam_coroutine_keep_current(visit, thread);
    stack_t altstack = altstack_of(thread, context);
    if (tam_thread_mode(thread) != TAM_INACTIVE)
        thread->altstack_seen = altstack.ss_sp;
    if (thread->altstack_seen)
        tam_report(visit, TAM_ROOT_REGISTERS, &thread->altstack_seen, &thread->altstack_seen + 1);
    if (tam_altstack_contains(&altstack, sp))
        report_altstack(&scan, &altstack, sp);
    else
        report_running_stack(&scan, sp, context ? without_red_zone(sp, NULL) : sp);
    return true;
}
