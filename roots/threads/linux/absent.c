#include "roots/threads/linux/absent.h"

#include "roots/stacks/peek.h"
#include "roots/threads/linux/calls/stub.h"
#include "roots/threads/linux/detours.h"
#include "roots/threads/linux/discover.h"
#include "roots/threads/linux/hold.h"
#include "roots/threads/linux/libc.h"

#include <sched.h>
#include <sys/syscall.h>

enum { CLONE3 = 435 };

// Counting the process's threads costs as much as reading the clocks of this many.
enum { WORTH_COUNTING = 16 };

// The start of the kernel's struct clone_args.
struct clone_arguments {
    uint64_t flags;
    uint64_t unused[4];
    uint64_t stack;
};

static bool detours_tried;
static enum tam_detours detours;
// There are no handlers, every thread is alive, and none is left running that could join one.
static bool stacks_stay;
static bool trusts_any;
// Stops that are to hold no thread on trust. Enough for a concurrent collection.
enum { WARY_STOPS = 64 };
static unsigned wary_stops;

static bool canary_lives(struct tam_idleness *idleness)
{
    uint64_t pattern = __atomic_load_n(&idleness->pattern, __ATOMIC_ACQUIRE);
    const tam_word *previous = NULL;
    for (size_t i = 0; pattern && i < TAM_COUNT(idleness->canaries); i++) {
        const tam_word *canary = __atomic_load_n(&idleness->canaries[i], __ATOMIC_RELAXED);
        tam_word words[TAM_CANARY_WORDS];
        // A handler may have ended the thread, and its stack may be gone.
        if (canary != previous && !tam_peek(words, canary, sizeof words))
            return false;
        for (size_t word = 0; canary != previous && word < TAM_CANARY_WORDS; word++) {
            if (words[word] != pattern) {
                __atomic_store_n(&idleness->handled_in, pattern, __ATOMIC_RELAXED);
                return false;
            }
        }
        previous = canary;
    }
    return pattern != 0;
}

// An unchanged processor time would be far cheaper to see, but proves nothing. Time that a
// hypervisor stole is taken off whichever thread runs when the kernel learns of it, and so may hide
// all of a short run.
static bool is_asleep(int id)
{
    struct tam_task_status status;
    return tam_task_status(id, &status) && status.state == 'S';
}

static bool canary_has(const tam_word *canary, uint64_t pattern)
{
    uint64_t changes = 0;
    for (size_t word = 0; word < TAM_CANARY_WORDS; word++)
        changes |= __atomic_load_n(&canary[word], __ATOMIC_RELAXED) ^ pattern;
    return changes == 0;
}

// A look with no system call, for a thread whose stack is sure to be there.
static bool take_on_trust(struct tam_thread *thread)
{
    struct tam_idleness *idleness = &thread->idleness;
    uint64_t pattern = __atomic_load_n(&idleness->pattern, __ATOMIC_ACQUIRE);
    const tam_word *canary = __atomic_load_n(&idleness->canaries[0], __ATOMIC_RELAXED);
    if (!pattern || canary != __atomic_load_n(&idleness->canaries[1], __ATOMIC_RELAXED) ||
        (const char *)canary < thread->own_stack.low ||
        (const char *)canary >= thread->own_stack.high || !canary_has(canary, pattern))
        return false;
    idleness->trusted_pattern = pattern;
    return trusts_any = true;
}

static bool runs_no_handler(struct tam_thread *thread)
{
    struct tam_idleness *idleness = &thread->idleness;
    idleness->trusted_pattern = 0;
    // A thread with no death hook has no cache, so it cannot allocate while the stop has the lock.
    bool may_trust = !wary_stops && (detours == TAM_NO_HANDLERS ||
                                     !__atomic_load_n(&thread->death_hooks, __ATOMIC_RELAXED));
    if (may_trust && stacks_stay && take_on_trust(thread))
        return true;
    // One that has had no processor time since it was last seen dozing is not about to exit.
    uint64_t cpu_ns = tam_task_cpu_ns(thread->id);
    if (may_trust && cpu_ns && cpu_ns == idleness->dozed_at_cpu_ns && take_on_trust(thread))
        return true;
    // The canary is read last, and even if the thread is awake, for what it tells the thread.
    bool no_frame_to_come = detours == TAM_NO_HANDLERS || is_asleep(thread->id);
    if (!canary_lives(idleness) || !no_frame_to_come)
        return false;
    idleness->dozed_at_cpu_ns = cpu_ns;
    return true;
}

static bool has_kept_trust(const struct tam_idleness *idleness)
{
    uint64_t pattern = idleness->trusted_pattern;
    if (canary_has(__atomic_load_n(&idleness->canaries[0], __ATOMIC_RELAXED), pattern))
        return true;
    // If the call has returned, the thread has looked at the canary before it overwrote it.
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return __atomic_load_n(&idleness->pattern, __ATOMIC_ACQUIRE) != pattern &&
           __atomic_load_n(&idleness->handled_in, __ATOMIC_RELAXED) != pattern;
}

bool tam_dozers_have_kept_trust(void)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST); // After all that the stop has read and written.
    const struct tam_thread *ahead = tam_threads_ahead();
    for (const struct tam_thread *thread = tam_threads; trusts_any && thread;
         thread = thread->next) {
        if (ahead) {
            tam_prefetch_dozing(ahead);
            ahead = ahead->next;
        }
        uint32_t state = __atomic_load_n(&thread->state, __ATOMIC_RELAXED);
        if ((state & TAM_ABSENT) && (state & TAM_DOZING) && thread->idleness.trusted_pattern &&
            !has_kept_trust(&thread->idleness)) {
            wary_stops = WARY_STOPS;
            return false;
        }
    }
    return true;
}

// It must learn, from its canary or a detour, whether a handler has run.
void tam_prepare_to_wake_dozing(struct tam_thread *thread)
{
    canary_lives(&thread->idleness);
}

bool tam_hold_dozing(struct tam_thread *thread, bool must_answer)
{
    if (__atomic_load_n(&thread->state, __ATOMIC_RELAXED) != TAM_DOZING)
        return false;
    if (!detours_tried) {
        bool any_new;
        detours = tam_detours_set_up(&any_new);
        detours_tried = true;
        wary_stops -= wary_stops > 0;
        stacks_stay = detours == TAM_NO_HANDLERS && tam_thread_count >= WORTH_COUNTING &&
                      !tam_holding.any_left_running && tam_known_threads_are_alive();
    }
    if (must_answer || detours == TAM_DETOURS_FAILED) {
        tam_prepare_to_wake_dozing(thread);
        return false;
    }
    return runs_no_handler(thread) &&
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

bool tam_dozers_are_still_held(void)
{
    bool any_new;
    return !detours_tried || detours == TAM_DETOURS_FAILED ||
           (tam_detours_set_up(&any_new) != TAM_DETOURS_FAILED && !any_new);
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
    detours_tried = trusts_any = false;
}

// Nothing else changes the state of a thread that is absent.
void tam_absent_release(struct tam_thread *thread)
{
    uint32_t dozing = __atomic_load_n(&thread->state, __ATOMIC_RELAXED) & TAM_DOZING;
    if (!dozing)
        thread->saved_sp = NULL;
    __atomic_store_n(&thread->state, dozing, __ATOMIC_RELEASE);
}
