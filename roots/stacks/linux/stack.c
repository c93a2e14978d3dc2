// A thread may have frames on several stacks at once: the one that it is running on, those that
// signal handlers interrupted, and the one that it left for a coroutine. Each is reached by a stack
// pointer, and reporting one may lead to more. The thread's own stack comes last, and is scanned
// whole unless the way back to it is sure.
#include "roots/stacks/stack.h"

#include "gc/heap/extent.h"
#include "gc/heap/pool.h"
#include "gc/os/memory.h"
#include "gc/os/system.h"
#include "roots/stacks/coroutine_index.h"
#include "roots/stacks/coroutine_scan.h"
#include "roots/stacks/linux/entry_frame.h"
#include "roots/stacks/linux/foreign_stack.h"
#include "roots/stacks/linux/handler_frame.h"
#include "roots/stacks/linux/own_stack.h"
#include "roots/stacks/peek.h"
#include "roots/threads/linux/context.h"
#include "roots/threads/linux/libc.h"

#include <gc.h>
#include <sys/syscall.h>

// Each but the first two takes a handler that sets another alternate stack and is interrupted.
enum { MOST_STACKS = 32 };

// A stack pointer that frames are in use above.
struct lead {
    char *sp;
    char *begin;      // The same, less the red zone if that is in use.
    void *fake_stack; // AddressSanitizer's.
};

// One thread's stacks, as they are being reported.
struct scan {
    const struct tam_visit *visit;
    struct tam_thread *thread;
    stack_t altstack; // As the kernel has it now.
    bool is_at_entry; // The registers hold an entry frame that has yet to be saved on its stack.
    struct lead *leads;
    size_t lead_count;
    const struct lead *lead;     // The one being followed.
    bool found_handler;          // On that lead's stack.
    const struct lead *own_lead; // The deepest on the thread's own stack, or NULL.
    struct tamis_stack
        *coroutine; // The announced one if a lead is on it, or else any that has one.
    bool own_depth_unknown;
    bool is_known_plain; // The only lead is on its own stack, which has no special frame.
    bool failed;
};

char *tam_own_stack_bottom(void)
{
    tam_threads_init();
    struct tam_stack_bounds stack;
    return tam_libc_find_stack(pthread_self(), &stack) ? stack.high : tam_initial_stack_bottom();
}

static void add_lead(struct scan *scan, struct lead lead)
{
    for (size_t i = 0; i < scan->lead_count; i++)
        if (scan->leads[i].sp == lead.sp)
            return;
    if (scan->lead_count < MOST_STACKS)
        scan->leads[scan->lead_count++] = lead;
    else
        scan->failed = true;
}

static void add_interrupted(char *sp, void *context)
{
    struct scan *scan = context;
    scan->found_handler = true;
    add_lead(scan, (struct lead){sp, sp - tam_red_zone_bytes, scan->lead->fake_stack});
}

static void search_for_handlers(struct scan *scan, const void *begin, const void *end)
{
    tam_find_handler_frames(&(struct tam_root){.begin = begin, .end = end}, scan->lead->sp,
                            add_interrupted, scan);
}

static void search_and_pass_on(const struct tam_root *root, void *context)
{
    struct scan *scan = context;
    tam_find_handler_frames(root, scan->lead->sp, add_interrupted, scan);
    scan->visit->visitor(root, scan->visit->context);
}

static struct tam_visit visit_for(const struct scan *scan, const struct lead *lead)
{
    struct tam_visit visit = *scan->visit;
    visit.fake_stack = lead->fake_stack;
    return visit;
}

// For a stack whose bounds are known. Returns false if frames below the lead may be in use too.
static bool report_bounded(struct scan *scan, enum tam_root_sort sort, char *low, char *high,
                           size_t slack)
{
    struct tam_visit visit = visit_for(scan, scan->lead);
    char *begin = scan->lead->begin > low ? scan->lead->begin : low;
    search_for_handlers(scan, begin, high);
    tam_report_frames(&visit, sort, begin, high);
    // Through copies, since the program may have put a guard page at the far end.
    return !scan->is_at_entry && !tam_has_inner_stack(tam_report_copy, low, begin, high, slack);
}

static void follow_on_coroutine(struct scan *scan, struct tamis_stack *stack)
{
    if (!scan->coroutine || stack == scan->thread->coroutine)
        scan->coroutine = stack;
    tam_coroutine_note_running(scan->visit, stack);
    if (!report_bounded(scan, TAM_ROOT_COROUTINE, stack->low, stack->high, TAM_START_FRAME_BYTES))
        tam_coroutine_report_whole(scan->visit, stack);
}

static void follow_on_own_stack(struct scan *scan)
{
    const struct lead *lead = scan->lead;
    if (!scan->is_known_plain)
        search_for_handlers(scan, lead->sp, scan->thread->own_stack.high);
    if (!scan->own_lead || lead->begin < scan->own_lead->begin)
        scan->own_lead = lead;
}

// False if the lead is not in a handler on the stack that the kernel knows of.
static bool follow_on_altstack(struct scan *scan)
{
    if (!tam_altstack_contains(&scan->altstack, scan->lead->sp))
        return false;
    char *low = scan->altstack.ss_sp;
    // A program may have unmapped some of it without telling the kernel.
    size_t above = (size_t)(low + scan->altstack.ss_size - scan->lead->sp);
    if (tam_readable_bytes(scan->lead->sp, above) < above)
        return false;
    report_bounded(scan, TAM_ROOT_STACK, low, low + scan->altstack.ss_size, 0);
    return scan->found_handler;
}

static void follow_on_foreign_stack(struct scan *scan)
{
    const struct lead *lead = scan->lead;
    struct tam_visit visit = visit_for(scan, lead);
    char *low;
    char *high;
    if (tam_heap_extent(lead->sp - 1, &low, &high)) {
        // Nothing but this stack pointer may lead to the object.
        tam_report_copied(&visit, TAM_ROOT_REGISTERS, &lead->sp, sizeof lead->sp, &lead->sp);
        // The object may be this much larger than the stack that was asked for.
        size_t slack = TAM_START_FRAME_BYTES + 2 * tam_os_page_size();
        if (!report_bounded(scan, TAM_ROOT_STACK, low, high, slack))
            tam_report_frames(&visit, TAM_ROOT_STACK, low, high);
        return;
    }
    visit.visitor = search_and_pass_on;
    visit.context = scan;
    // The block is a root in any case. It may have guard pages at either end.
    if (tam_pool_extent(lead->sp - 1, &low, &high)) {
        tam_report_readable(&visit, TAM_ROOT_STACK, lead->sp, high);
        return;
    }
    tam_foreign_stack_report(&visit, lead->sp, lead->begin, *tam_declared_bottom(scan->thread));
}

static void follow(struct scan *scan, const struct lead *lead)
{
    scan->lead = lead;
    scan->found_handler = false;
    struct tamis_stack *coroutine = tam_coroutine_announced_at(scan->thread, lead->sp);
    if (coroutine) {
        follow_on_coroutine(scan, coroutine);
        return;
    }
    coroutine = tam_coroutine_at(lead->sp);
    if (coroutine) {
        follow_on_coroutine(scan, coroutine);
    } else if (tam_own_stack_contains(scan->thread, lead->sp) == TAM_YES) {
        follow_on_own_stack(scan);
        return;
    } else if (follow_on_altstack(scan)) {
        return;
    } else {
        follow_on_foreign_stack(scan);
    }
    // The thread came here unannounced, so it may have been anywhere since it left its own stack.
    scan->own_depth_unknown = true;
}

static void report_own_stack(struct scan *scan, char *corrected_sp)
{
    struct tam_thread *thread = scan->thread;
    const struct lead *lead = scan->own_lead;
    struct tam_visit visit = lead ? visit_for(scan, lead) : *scan->visit;
    // If makecontext was given a local array for a stack, frames below that array may be live.
    if (!lead || scan->own_depth_unknown || scan->is_at_entry || corrected_sp ||
        (!scan->is_known_plain && tam_find_entry_frame(lead->sp, thread->own_stack.high))) {
        scan->failed |= !tam_own_stack_report_whole(&visit, thread, corrected_sp);
        return;
    }
    thread->has_plain_stack = scan->lead_count == 1;
    char *begin = tam_own_stack_contains(thread, lead->begin) == TAM_YES ? lead->begin
                                                                         : thread->own_stack.low;
    tam_report_frames(&visit, TAM_ROOT_STACK, begin, thread->own_stack.high);
}

// Where the thread switched from, outside any described stack. NULL if it has since jumped back.
static char *noted_sp(struct tam_thread *thread)
{
    char *noted = thread->parked.sp;
    if (!noted)
        return NULL;
    tam_word seal = 0;
    if (tam_own_stack_contains(thread, noted) != TAM_YES)
        tam_peek(&seal, noted, sizeof seal);
    else
        seal = *(const tam_word *)noted;
    return seal == tam_note_seal(&thread->parked) ? noted : NULL;
}

static stack_t altstack_of(const struct tam_thread *thread, const ucontext_t *context)
{
    stack_t altstack = {0};
    if (context)
        altstack = context->uc_stack;
    else if (thread == tam_self)
        tam_syscall(SYS_sigaltstack, NULL, &altstack);
    return altstack;
}

// It may be an object that only the kernel points to. If the kernel cannot be asked now, the one
// that it last named is kept.
static void keep_altstack(const struct scan *scan)
{
    struct tam_thread *thread = scan->thread;
    if (scan->altstack.ss_sp || (scan->altstack.ss_flags & SS_DISABLE))
        thread->altstack_seen = scan->altstack.ss_sp;
    if (thread->altstack_seen)
        tam_report(scan->visit, TAM_ROOT_REGISTERS, &thread->altstack_seen,
                   &thread->altstack_seen + 1);
}

static bool is_at_entry(const ucontext_t *context)
{
    if (!context)
        return false;
    size_t count;
    const tam_word *registers = tam_context_registers(context, &count);
    tam_word pc = (uintptr_t)tam_context_pc(context);
    return tam_find_entry_frame(registers, registers + count) || tam_find_entry_frame(&pc, &pc + 1);
}

// NULL unless the program's corrector moves it.
static char *corrected(const struct tam_thread *thread, char *sp)
{
    void *moved = sp;
    if (tam_sp_corrector)
        tam_sp_corrector(&moved, (void *)thread->handle);
    return moved == sp ? NULL : moved;
}

char *tam_stack_pointer_of(const struct tam_thread *thread)
{
    const ucontext_t *context = tam_thread_context(thread);
    return context ? tam_context_sp(context) : thread->saved_sp;
}

void tam_stacks_begin_visit(void)
{
    tam_coroutines_begin_visit();
    tam_foreign_stacks_begin_visit();
}

void tam_stacks_end_visit(const struct tam_visit *visit)
{
    tam_foreign_stacks_end_visit(visit);
    tam_coroutines_report_parked(visit);
}

bool tam_stacks_report(const struct tam_visit *visit, struct tam_thread *thread)
{
    const ucontext_t *context = tam_thread_context(thread);
    char *sp = tam_stack_pointer_of(thread);
    if (!sp)
        return true;
    if (!tam_own_stack_find(thread))
        return false;

    struct lead leads[MOST_STACKS];
    struct scan scan = {.visit = visit,
                        .thread = thread,
                        .altstack = altstack_of(thread, context),
                        .is_at_entry = is_at_entry(context),
                        .leads = leads};
    keep_altstack(&scan);
    add_lead(&scan, (struct lead){sp, sp - (context ? tam_red_zone_bytes : 0), visit->fake_stack});
    char *noted = noted_sp(thread);
    if (noted)
        add_lead(&scan,
                 (struct lead){noted, noted, tam_surviving_fake_stack(thread->parked.fake_stack)});
    // The frames of one that has stayed parked since they were searched are the same.
    scan.is_known_plain = context && thread->has_plain_stack && !noted;
    for (size_t i = 0; i < scan.lead_count; i++)
        follow(&scan, &leads[i]);
    tam_coroutine_check_arrival(thread, scan.coroutine);
    scan.own_depth_unknown |= noted && thread->parked.is_doubted;

    // In the middle of a switch nothing else may reach the owner of the stack that comes next. But
    // a thread that is back on its own stack, with its note overwritten, has left that one for
    // good.
    if (thread->coroutine && (noted || scan.own_lead != &leads[0]))
        tam_coroutine_keep_owner(visit, thread->coroutine);
    report_own_stack(&scan, corrected(thread, sp));
    return !scan.failed;
}
