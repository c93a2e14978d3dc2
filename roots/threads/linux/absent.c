#include "roots/threads/linux/absent.h"

#include "roots/stacks/peek.h"
#include "roots/threads/linux/calls/stub.h"
#include "roots/threads/linux/detours.h"
#include "roots/threads/linux/hold.h"
#include "roots/threads/linux/libc.h"

#include <sched.h>
#include <sys/syscall.h>

enum { CLONE3 = 435 };

// With fewer threads than this, asking the kernel about each adds little to a stop.
enum { MANY_THREADS = 16 };

// The start of the kernel's struct clone_args.
struct clone_arguments {
    uint64_t flags;
    uint64_t unused[4];
    uint64_t stack;
};

static bool detours_tried;
static enum tam_detours detours;
static struct tam_guard guard;
static bool holds_any;
static bool calls_program; // The request's.
// Stops that are to hold no thread on trust. Enough for a concurrent collection.
enum { WARY_STOPS = 64 };
static unsigned wary_stops;

// A thread can end at any moment before it is held, or through a handler that gets round the
// detours, and its stack can go with it. So a canary is read by the kernel, or by loads under
// `guard`. Those are quicker, but a debugger stops at their fault.
static bool canaries_have(const struct tam_thread *thread, uint64_t pattern, bool loads)
{
    const tam_word *previous = NULL;
    for (size_t i = 0; i < TAM_COUNT(thread->idleness.canaries); i++) {
        const tam_word *canary = __atomic_load_n(&thread->idleness.canaries[i], __ATOMIC_RELAXED);
        if (canary == previous)
            continue;
        previous = canary;
        tam_word copy[TAM_CANARY_WORDS];
        bool is_copied = loads
                             ? tam_detours_load(copy, canary, TAM_CANARY_WORDS) == TAM_CANARY_WORDS
                             : tam_peek(copy, canary, sizeof copy);
        if (!is_copied || !tam_canary_has(copy, pattern))
            return false;
    }
    return true;
}

// The pattern of the thread's doze, or 0 if it is in none or a handler has run in it.
static uint64_t living_canary(struct tam_thread *thread, bool loads)
{
    uint64_t pattern = __atomic_load_n(&thread->idleness.pattern, __ATOMIC_ACQUIRE);
    if (!pattern || canaries_have(thread, pattern, loads))
        return pattern;
    __atomic_store_n(&thread->idleness.handled_in, pattern, __ATOMIC_RELAXED);
    return 0;
}

// An unchanged processor time would be far cheaper to see, but proves nothing. Time that a
// hypervisor stole is taken off whichever thread runs when the kernel learns of it, and so may hide
// all of a short run.
static bool is_asleep(int id)
{
    struct tam_task_status status;
    return tam_task_status(id, &status) && status.state == 'S';
}

// Whether nothing can install a handler during the stop.
static bool handlers_stay(void)
{
    return !tam_holding.any_left_running && !tam_only_known_threads && !calls_program;
}

static bool seems_to_run_no_handler(struct tam_thread *thread)
{
    struct tam_idleness *idleness = &thread->idleness;
    // Where there are handlers, any signal to a trusted thread would undo the marking. So it must
    // still be in the doze in which the last stop found it.
    bool has_dozed_on =
        __atomic_load_n(&idleness->pattern, __ATOMIC_RELAXED) == idleness->held_pattern;
    bool seems_idle =
        detours == TAM_NO_HANDLERS || (has_dozed_on && tam_thread_count >= MANY_THREADS);
    bool may_trust = seems_idle && !wary_stops;
    idleness->was_asleep = !may_trust && is_asleep(thread->id);
    // The canary is read last, and even if the thread is awake, for what it tells the thread.
    idleness->held_pattern = living_canary(thread, seems_idle || idleness->was_asleep);
    if (!idleness->held_pattern ||
        !(may_trust || (idleness->was_asleep && (!wary_stops || handlers_stay()))))
        return false;
    return holds_any = true;
}

static bool has_had_no_signal(const struct tam_thread *thread)
{
    const struct tam_idleness *idleness = &thread->idleness;
    uint64_t pattern = idleness->held_pattern;
    if (canaries_have(thread, pattern, true))
        return true;
    // If the call has returned, the thread has looked at the canary before it overwrote it.
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return __atomic_load_n(&idleness->pattern, __ATOMIC_ACQUIRE) != pattern &&
           __atomic_load_n(&idleness->handled_in, __ATOMIC_RELAXED) != pattern;
}

static bool no_handler_has_run(void)
{
    const struct tam_thread *ahead = tam_threads_ahead();
    for (const struct tam_thread *thread = tam_threads; thread; thread = thread->next) {
        if (ahead) {
            tam_prefetch_dozing(ahead);
            ahead = ahead->next;
        }
        uint32_t state = __atomic_load_n(&thread->state, __ATOMIC_RELAXED);
        if (!(state & TAM_ABSENT) || !(state & TAM_DOZING) || has_had_no_signal(thread))
            continue;
        const struct tam_idleness *idleness = &thread->idleness;
        // Unless it has had no way round the detours, that signal's frame may hide an earlier one.
        if (!idleness->was_asleep || !handlers_stay() ||
            __atomic_load_n(&idleness->detoured_in, __ATOMIC_RELAXED) != idleness->held_pattern)
            return false;
    }
    return true;
}

bool tam_dozers_have_stayed_still(void)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST); // After all that the stop has read and written.
    if (!holds_any)
        return true;
    tam_detours_begin_guard(&guard);
    bool are_still = no_handler_has_run();
    tam_detours_end_guard(&guard);
    if (!are_still)
        wary_stops = WARY_STOPS;
    return are_still;
}

// It must learn, from its canary or a detour, whether a handler has run.
void tam_prepare_to_wake_dozing(struct tam_thread *thread)
{
    living_canary(thread, false);
}

void tam_begin_holding_dozers(void)
{
    bool any_new;
    detours = tam_detours_set_up(&any_new);
    detours_tried = true;
    calls_program = tam_holding.request->calls_program;
    wary_stops -= wary_stops > 0;
    tam_detours_begin_guard(&guard);
}

void tam_end_holding_dozers(void)
{
    tam_detours_end_guard(&guard);
}

bool tam_hold_dozing(struct tam_thread *thread, bool must_answer)
{
    if (__atomic_load_n(&thread->state, __ATOMIC_RELAXED) != TAM_DOZING)
        return false;
    if (must_answer || detours == TAM_DETOURS_FAILED) {
        tam_prepare_to_wake_dozing(thread);
        return false;
    }
    return seems_to_run_no_handler(thread) &&
           tam_thread_change_state(thread, TAM_DOZING,
                                   TAM_PARKED | TAM_HELD | TAM_ABSENT | TAM_DOZING);
}

void tam_prefetch_dozing(const struct tam_thread *thread)
{
    const char *canary =
        (const char *)__atomic_load_n(&thread->idleness.canaries[0], __ATOMIC_RELAXED);
    for (size_t offset = 0; offset <= TAM_CANARY_WORDS * sizeof(tam_word); offset += TAM_CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)canary + offset));
}

// Those threads may have installed a handler, ended a held thread with it, and removed it again.
bool tam_dozers_are_still_held(void)
{
    bool any_new;
    return !detours_tried || detours == TAM_DETOURS_FAILED ||
           (tam_detours_set_up(&any_new) != TAM_DETOURS_FAILED && !any_new &&
            tam_dozers_have_stayed_still());
}

bool tam_is_spawning(const struct tam_sighting *sighting)
{
    const struct tam_call *call = &sighting->call;
    if (sighting->status != TAM_SEEN)
        return false;
    struct clone_arguments clone = {.flags = call->arguments[0], .stack = call->arguments[1]};
    if (call->number != SYS_clone &&
        (call->number != CLONE3 ||
         !tam_peek(&clone, (const void *)call->arguments[0], sizeof clone)))
        return false;
    // A child of vfork has no stack of its own, and its parent has saved no registers.
    return (clone.flags & CLONE_VFORK) && (clone.flags & CLONE_VM) && clone.stack;
}

bool tam_hold_spawning(struct tam_thread *thread)
{
    struct tam_sighting sighting;
    struct tam_task_status status;
    tam_task_sight(thread->id, &sighting);
    if (!tam_is_spawning(&sighting) || !tam_task_status(thread->id, &status) ||
        !status.blocks_all_signals || thread->saved_sp)
        return false;
    pthread_t handle = __atomic_load_n(&thread->handle, __ATOMIC_RELAXED);
    if (!handle)
        handle = thread->listed_handle ? thread->listed_handle
                                       : tam_libc_find_thread(sighting.sp, thread->id);
    if (!handle || !tam_thread_change_state(thread, TAM_RUNNING | TAM_HELD,
                                            TAM_INACTIVE | TAM_HELD | TAM_ABSENT))
        return false;
    thread->saved_sp = sighting.sp;
    tam_thread_set_handle(thread, handle);
    return true;
}

void tam_absent_take_down_detours(void)
{
    tam_detours_take_down();
    detours_tried = holds_any = false;
}

// Nothing else changes the state of a thread that is absent.
void tam_absent_release(struct tam_thread *thread)
{
    uint32_t dozing = __atomic_load_n(&thread->state, __ATOMIC_RELAXED) & TAM_DOZING;
    if (!dozing)
        thread->saved_sp = NULL;
    __atomic_store_n(&thread->state, dozing, __ATOMIC_RELEASE);
}
