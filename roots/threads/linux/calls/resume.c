#include "roots/threads/linux/calls/resume.h"

#include "gc/os/system.h"
#include "roots/stacks/linux/handler_frame.h"
#include "roots/stacks/linux/valgrind.h"
#include "roots/stacks/peek.h"
#include "roots/threads/linux/calls/trace.h"
#include "roots/threads/linux/libc.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/syscall.h>

// With this flag the kernel takes the alternate stack away until a handler on it returns.
#define AUTODISARM (1U << 31)

// Beyond the frames of two signals: for this module, and for a handler that expects its own stack.
#define OWN_NEEDS (3 * TAM_KIB)
#define HANDLER_NEEDS (16 * TAM_KIB)

static struct tam_usage usage_now(void)
{
    struct rusage usage = {0};
    tam_syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
    return (struct tam_usage){tam_now_ns(), tam_task_cpu_ns(0), usage.ru_nvcsw, usage.ru_nivcsw};
}

void tam_note_interruption(struct tam_wait *wait)
{
    tam_notify_doze(wait->context);
    enum tam_call_stage stage = tam_context_call(wait->context, &wait->call, &wait->site);
    wait->result = stage == TAM_AFTER_CALL ? tam_context_result(wait->context) : TAM_UNMADE;
    if (stage == TAM_NO_CALL ||
        (stage == TAM_AFTER_CALL && wait->result <= 0 && wait->result != -EINTR))
        wait->site = 0;
    else if (stage == TAM_AFTER_CALL)
        wait->interrupted = usage_now();
}

// An emulator makes a call of its own, with the same arguments but for structures that it copies.
// That gives the first argument, but not the number.
static bool is_same_call_of_emulator(struct tam_call *call, const struct tam_call *emulators)
{
    bool has_plain_first = call->number == SYS_clock_nanosleep || call->number == SYS_pselect6 ||
                           call->number == SYS_epoll_pwait;
    if (tam_lost_part(call) == &call->number || call->number == SYS_ppoll)
        return false;
    return has_plain_first ? emulators->arguments[0] == (uint16_t)emulators->arguments[0]
                           : call->arguments[1] == emulators->arguments[1] &&
                                 call->arguments[2] == emulators->arguments[2];
}

static bool is_same_call(struct tam_wait *wait, const struct tam_sighting *sighting)
{
    if (sighting->status == TAM_SEEN_IN_EMULATOR)
        return is_same_call_of_emulator(&wait->call, &sighting->call);
    if (sighting->status != TAM_SEEN || sighting->sp != tam_context_sp(wait->context) ||
        (uintptr_t)sighting->pc != wait->site + tam_syscall_bytes)
        return false;
    for (size_t i = 1; i < TAM_COUNT(wait->call.arguments); i++)
        if (sighting->call.arguments[i] != wait->call.arguments[i])
            return false;
    return true;
}

// The code is asked first, because the thread may have begun another call since it was seen.
static void identify(struct tam_wait *wait, const struct tam_sighting *sighting)
{
    bool seen = is_same_call(wait, sighting);
    wait->was_asleep =
        seen || sighting->status == TAM_OUT_OF_SIGHT || sighting->status == TAM_SEEN_IN_EMULATOR;
    wait->call_is_whole = true;
    if (wait->result != TAM_UNMADE &&
        !tam_trace_lost_register(wait->context, wait->site, tam_lost_part(&wait->call))) {
        struct tam_call sighted = sighting->call;
        // -1 is no call's number. As a first argument it serves a poll of no descriptors.
        *tam_lost_part(&wait->call) = seen ? *tam_lost_part(&sighted) : -1;
        wait->call_is_whole = seen || (wait->call.number == SYS_ppoll && !wait->call.arguments[1]);
    }
    wait->shape = tam_shape_of(&wait->call);
    // gVisor sets up again a futex wait with an absolute deadline, and it can be made as it is.
    if (wait->result == TAM_UNMADE && wait->call.number == SYS_futex &&
        wait->shape.family == TAM_KERNEL_TIMED && !wait->shape.subject)
        wait->shape.family = TAM_UNTIMED;
}

// The stop's signal may have been waiting when this handler last returned.
static bool has_just_been_finished(const struct tam_wait *wait)
{
    // restart_syscall knows better.
    if (tam_marks_finished_calls || (wait->shape.family == TAM_KERNEL_TIMED && !tam_is_emulated()))
        return false;
    const struct tam_farewell *last = &wait->thread->idleness.farewell;
    return last->site == wait->site && last->sp == tam_context_sp(wait->context) &&
           last->result == wait->result && last->usage.sleeps == wait->interrupted.sleeps;
}

// For the stop's signal, so that EINTR is the doing of one of the program's.
static bool would_have_been_restarted(const struct tam_wait *wait)
{
    return !tam_is_emulated() && (wait->shape.restarts || (wait->shape.family >= TAM_RECEIVING &&
                                                           tam_descriptor_restarts_calls(wait)));
}

static bool is_due_to_stop(const struct tam_wait *wait)
{
    enum tam_call_family family = wait->shape.family;
    if (family == TAM_LEFT_ALONE || (!wait->call_is_whole && family != TAM_KERNEL_TIMED))
        return false;
    // The kernel sets up again only what has no timeout. Any other call was just about to begin.
    if (wait->result == TAM_UNMADE)
        return family == TAM_UNTIMED || family >= TAM_RING ||
               wait->call.number == SYS_restart_syscall;
    if (has_just_been_finished(wait))
        return false;
    if (wait->result > 0)
        return family >= TAM_RECEIVING ? tam_transfer_is_short(wait, wait->result)
                                       : tam_completions_are_missing(wait, wait->result);
    if (would_have_been_restarted(wait))
        return false;
    // The signal may have come as a handler of the program's returned, and then the context looks
    // the same. A call that is there to wait for signals must not miss that one.
    return !wait->shape.awaits_signals || !tam_handler_may_have_returned(wait);
}

static void bid_farewell(const struct tam_wait *wait, long result)
{
    if (result != TAM_UNMADE)
        tam_context_finish_call(wait->context, wait->site, result);
    wait->thread->idleness.farewell =
        (struct tam_farewell){wait->site, tam_context_sp(wait->context), result, usage_now()};
}

static long take_to_its_end(struct tam_wait *wait)
{
    if (wait->shape.family >= TAM_RECEIVING)
        return tam_finish_transfer(wait);
    if (wait->shape.family == TAM_RING)
        return tam_finish_ring_call(wait);
    return wait->shape.counts_events ? tam_finish_getting_events(wait)
                                     : tam_finish_timed_call(wait);
}

static void finish(struct tam_wait *wait)
{
    long result = take_to_its_end(wait);
    // A handler has the default protection keys, which may not reach the call's memory.
    bid_farewell(wait, result == -EFAULT ? wait->result : result);
}

static void finish_in_moved_frame(ucontext_t *context, void *original)
{
    struct tam_wait wait = *(const struct tam_wait *)original;
    wait.context = context;
    finish(&wait);
}

static bool has_room(const char *sp, size_t bytes)
{
    for (size_t depth = 0; depth < bytes; depth += 4 * TAM_KIB)
        if (!tam_is_readable(sp - tam_min(depth + 4 * TAM_KIB, bytes)))
            return false;
    return true;
}

// How much of the thread's own stack lies below `sp`. 0 if that is not known to be on it.
static size_t room_on_own_stack(const struct tam_thread *thread, const char *sp)
{
    struct tam_stack_bounds own = thread->own_stack;
    if (!own.high && thread == tam_self)
        tam_libc_find_stack(thread->handle, &own);
    if (sp < own.low || sp > own.high)
        return 0;
    return thread->own_stack_grows ? SIZE_MAX : (size_t)(sp - own.low);
}

static bool may_be_left_to_kernel(const struct tam_wait *wait)
{
    return wait->result == TAM_UNMADE && !tam_interruption_is_pending(wait->context) &&
           !(wait->shape.family == TAM_RECEIVING && tam_terminal_timeout_ns(wait));
}

// Returns false if there is no room for a doze.
static bool finish_where_there_is_room(struct tam_wait *wait)
{
    const stack_t *altstack = &wait->context->uc_stack;
    char *sp = tam_context_sp(wait->context);
    char *frame = (char *)wait->context;
    bool changed_stacks =
        tam_altstack_contains(altstack, frame) && !tam_altstack_contains(altstack, sp);
    char *frame_end = changed_stacks ? (char *)altstack->ss_sp + altstack->ss_size : sp;
    size_t needed = (size_t)(frame_end - frame) + OWN_NEEDS;
    size_t own_room = room_on_own_stack(wait->thread, sp);

    // Handlers expect the alternate stack to be empty, or not to run on it at all.
    if (changed_stacks && !(altstack->ss_flags & AUTODISARM) && own_room >= 2 * needed)
        tam_move_signal_frame(wait->context, frame_end, finish_in_moved_frame, wait);

    bool fits;
    if (tam_altstack_contains(altstack, frame))
        fits =
            tam_altstack_contains(altstack, frame - needed - (changed_stacks ? HANDLER_NEEDS : 0));
    else if (own_room)
        fits = own_room >= 2 * needed - OWN_NEEDS;
    else // This stack's end is unknown, so it is not risked just to spare the thread a signal.
        fits = !may_be_left_to_kernel(wait) && has_room(frame, needed);
    if (fits)
        finish(wait);
    return fits;
}

void tam_resume_call(struct tam_wait *wait, const struct tam_sighting *sighting)
{
    tam_take_back_doze(wait->context);
    // Valgrind lays out signal frames in its own way, and objects to the canary.
    if (!wait->site || tam_under_valgrind || tam_has_shadow_stack())
        return;
    identify(wait, sighting);
    if (!is_due_to_stop(wait) || !finish_where_there_is_room(wait))
        bid_farewell(wait, wait->result);
}
