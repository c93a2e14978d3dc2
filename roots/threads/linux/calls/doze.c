// A thread dozes when it makes a call for the program from inside the stop signal's handler. Its
// registers are in the signal's frame, so a later stop can hold it without waking it: see absent.h.
#include "roots/threads/linux/calls/wait.h"

#include "gc/os/system.h"
#include "roots/stacks/linux/handler_frame.h"
#include "roots/threads/activity.h"
#include "roots/threads/linux/libc.h"
#include "roots/threads/linux/park.h"

#include <errno.h>
#include <sys/syscall.h>

static uint64_t program_mask(const ucontext_t *context)
{
    return *(const tam_word *)&context->uc_sigmask;
}

// musl's handler for cancellation may leave its signal both pending and blocked.
static uint64_t pending_signals(const ucontext_t *context)
{
    uint64_t pending = 0;
    tam_syscall(SYS_rt_sigpending, &pending, sizeof pending);
    uint64_t open = ~program_mask(context) | tam_signal_bit(tam_libc_cancel_signal);
    return pending & open & ~tam_signal_bit(tam_stop_signal);
}

static bool any_handler(uint64_t signals, bool (*matches)(const struct tam_signal_action *action))
{
    for (int signal = 1; signal <= TAM_KERNEL_SIGNALS; signal++) {
        struct tam_signal_action action;
        // A handler with SA_RESETHAND is gone once it has run.
        if ((signals & tam_signal_bit(signal)) && signal != tam_stop_signal &&
            tam_exchange_action(signal, NULL, &action) &&
            (tam_action_is_handler(&action) || (action.flags & SA_RESETHAND)) &&
            (!matches || matches(&action)))
            return true;
    }
    return false;
}

static bool interrupts_calls(const struct tam_signal_action *action)
{
    return !(action->flags & SA_RESTART);
}

static bool blocks_stop_signal(const struct tam_signal_action *action)
{
    return action->mask & tam_signal_bit(tam_stop_signal);
}

bool tam_interruption_is_pending(const ucontext_t *context)
{
    return any_handler(pending_signals(context), interrupts_calls);
}

// One that woke the thread together with the stop's signal would be seen, with the stop's frame on
// top of its own, unless it kept that signal waiting.
bool tam_handler_may_have_returned(const struct tam_wait *wait)
{
    return any_handler(~tam_signal_bit(tam_libc_cancel_signal),
                       wait->was_asleep ? blocks_stop_signal : NULL);
}

// What the call would have given if one of these signals had come while the kernel was making it.
static long result_after(const struct tam_wait *wait, uint64_t signals)
{
    if (wait->result != TAM_UNMADE)
        return -EINTR;
    // If the call had not begun to wait, the signal may as well have come before it.
    return wait->was_asleep && !wait->shape.never_interrupted &&
                   any_handler(signals, interrupts_calls)
               ? -EINTR
               : TAM_UNMADE;
}

// The signals whose handler may have run, if nothing says which. A cancellation needs no EINTR, and
// before glibc 2.34 every process has a handler for it that lacks SA_RESTART.
static uint64_t suspects(const struct tam_wait *wait)
{
    return ~(program_mask(wait->context) | tam_fault_signals() |
             tam_signal_bit(tam_libc_cancel_signal));
}

// The stop's handler jumps out instead of returning, because rt_sigreturn would make the kernel
// forget the call's deadline. It also keeps one doze from piling up on another.
static void take_back(struct tam_stub *stub, const ucontext_t *context)
{
    // The stop's frame has overwritten the canary, which must not be blamed on the program.
    if (!context) {
        __atomic_store_n(stub->shown_pattern, 0, __ATOMIC_SEQ_CST);
        return;
    }
    uintptr_t pc = (uintptr_t)tam_context_pc(context);
    if (pc == stub->site + tam_syscall_bytes || pc == (uintptr_t)tam_stub_returned) {
        stub->stopped = pc != (uintptr_t)tam_stub_returned;
        tam_stub_abandon(stub, tam_context_result(context));
    }
    stub->was_set_up_again = pc == stub->site;
    if (pc == stub->site || (pc >= (uintptr_t)tam_stub_run && pc < (uintptr_t)tam_stub_end))
        tam_stub_abandon(stub, tam_stub_result_so_far(context));
}

void tam_notify_doze(const ucontext_t *context)
{
    struct tam_stub *stub = tam_stub_in_context(context);
    if (stub)
        stub->take_back(stub, NULL);
}

void tam_take_back_doze(const ucontext_t *context)
{
    struct tam_stub *stub = tam_stub_in_context(context);
    if (stub)
        stub->take_back(stub, context);
}

// Calls nothing else once the canary is written, since that lies below the stack pointer.
static TAM_NOINLINE long run_with_canary(struct tam_stub *stub, const stack_t *altstack,
                                         struct tam_idleness *idleness)
{
    stub->sp = (char *)tam_align_down((uintptr_t)tam_stack_pointer() - TAM_STUB_FRAME_BYTES, 16);
    stub->canaries[0] = (tam_word *)(stub->sp - tam_red_zone_bytes) - TAM_CANARY_WORDS;
    stub->canaries[1] = stub->canaries[0];
    uintptr_t altstack_top = (uintptr_t)altstack->ss_sp + altstack->ss_size;
    if (altstack->ss_size && !tam_altstack_contains(altstack, stub->sp))
        stub->canaries[1] =
            (tam_word *)tam_align_down(altstack_top, sizeof(tam_word)) - TAM_CANARY_WORDS;
    for (size_t i = 0; i < TAM_COUNT(stub->canaries); i++) {
        for (size_t word = 0; word < TAM_CANARY_WORDS; word++)
            __atomic_store_n(&stub->canaries[i][word], stub->pattern, __ATOMIC_RELAXED);
        __atomic_store_n(&idleness->canaries[i], stub->canaries[i], __ATOMIC_RELAXED);
    }
    __atomic_store_n(&idleness->pattern, stub->pattern, __ATOMIC_RELEASE);
    long result = tam_stub_run(stub);
    // For a stop that holds the thread as absent. A stop's own frame would have hidden the pattern.
    for (size_t i = 0; i < TAM_COUNT(stub->canaries); i++)
        if (!tam_canary_has(stub->canaries[i], stub->pattern) &&
            __atomic_load_n(&idleness->pattern, __ATOMIC_RELAXED) == stub->pattern)
            __atomic_store_n(&idleness->handled_in, stub->pattern, __ATOMIC_RELAXED);
    __atomic_store_n(&idleness->pattern, 0, __ATOMIC_SEQ_CST);
    return result;
}

// No other doze in the process has the same, and it cannot be taken for a pointer.
static uint64_t new_pattern(struct tam_thread *thread)
{
    uint64_t seed = (uintptr_t)thread ^ tam_now_ns() << 16 ^ ++thread->idleness.dozes;
    return tam_random(&seed) | UINT64_C(1) << 63;
}

// Returns whether they all agree.
static bool tell_hooks(const struct tam_thread *thread, bool dozes)
{
    // A bare clone has its parent's TLS, through which a detour would find the wrong record.
    if (thread != tam_self)
        return false;
    bool agree = true;
    for (struct tam_thread_hook *hook = thread->hooks; hook; hook = hook->next)
        agree &= !hook->on_doze || hook->on_doze(hook, dozes);
    return agree;
}

long tam_doze(struct tam_wait *wait, const struct tam_call *call)
{
    struct tam_thread *thread = wait->thread;
    wait->stopped = false;
    uint64_t pending = pending_signals(wait->context);
    // libc acts on a cancellation only if its handler finds the thread in the program's own call.
    if (pending & tam_signal_bit(tam_libc_cancel_signal))
        return result_after(wait, 0);

    // For the same reason libc's own instruction makes the call, where it can be borrowed.
    struct tam_stub stub = {
        .take_back = take_back,
        .call = *call,
        .site = tam_returns_after(wait->site) ? wait->site : (uintptr_t)tam_stub_site,
        .open_mask = wait->shape.sets_mask ? UINT64_MAX : program_mask(wait->context),
        .closed_mask = UINT64_MAX,
        .pattern = new_pattern(thread),
        .shown_pattern = &thread->idleness.pattern};
    tam_libc_has_signalled = false;
    if (tell_hooks(thread, true))
        tam_begin_dozing(thread, wait->context);
    long result = run_with_canary(&stub, &wait->context->uc_stack, &thread->idleness);
    tam_end_dozing(thread);
    tell_hooks(thread, false);
    // The first stop may have found the thread awake, but by now the call has waited.
    wait->was_asleep |= stub.was_set_up_again;

    if (result == TAM_HANDLED)
        return result_after(wait, pending || tam_libc_has_signalled ? pending : suspects(wait));
    // A stop's frame has hidden the canary, but these signals have gone somewhere.
    uint64_t taken =
        result == TAM_UNMADE && pending ? pending & ~pending_signals(wait->context) : 0;
    if (any_handler(taken, NULL))
        return result_after(wait, taken);
    // The stop may have come just as one of the program's handlers returned. restart_syscall will
    // find that out by itself.
    bool was_handled =
        __atomic_load_n(&thread->idleness.handled_in, __ATOMIC_RELAXED) == stub.pattern;
    wait->stopped = stub.stopped && (!was_handled || call->number == SYS_restart_syscall);
    return result == TAM_UNMADE || (result == -EINTR && wait->stopped) ? TAM_CUT : result;
}

long tam_doze_to_the_end(struct tam_wait *wait, const struct tam_call *call)
{
    long result;
    while ((result = tam_doze(wait, call)) == TAM_CUT)
        continue;
    return result;
}
