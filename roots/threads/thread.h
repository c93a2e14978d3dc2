// The record of each thread that is known, whether it came to us or a stop found it.
//
// Invariants:
//   - A record is freed only after its thread is really gone, and its memory is never unmapped.
//   - Only the thread itself changes its mode, and never while it is held or suspended, except
//     from running to parked. The exception is a stop that holds it as absent: see linux/absent.h.
//   - Only a holder of tam_threads_lock sets TAM_HELD, TAM_SUSPENDED or TAM_ABSENT, except that a
//     thread which is not held may suspend itself as it parks.
//   - So what a thread wrote before it left the running mode is stable until it is released.
//   - While the world is stopped, every record in tam_threads but the collector's own is held,
//     and is either parked or inactive.
#pragma once

#include "gc/os/lock.h"
#include "roots/threads/choice.h"
#include "roots/threads/lifetime.h"

enum {
    TAM_RUNNING = 0,
    TAM_PARKED = 1,   // In the stop signal's handler.
    TAM_INACTIVE = 2, // Has promised to leave the heap alone, and gets no signal.
    TAM_GONE = 3,
    TAM_MODE_BITS = 3,

    TAM_HELD = 4,      // By a stop.
    TAM_SUSPENDED = 8, // By GC_suspend_thread, or as detention.h says.
    TAM_DOZING = 16,   // Its context was valid when it began to doze. A handler may have run since.
    TAM_ABSENT = 32,   // Held without having answered. Its mode is the stop's doing.
};

struct tam_stack_bounds {
    char *low;
    char *high;
    bool anonymous; // Known to be memory in which untouched pages hold zeros.
};

// Where a stack was left by a switch.
struct tam_note {
    char *sp; // NULL if that is unknown, or the stack is in use again.
    void *fake_stack;
    bool is_doubted; // A thread may have come back past the switch, and left from further down.
};

// The few words that point to objects, out of a range that cannot change.
struct tam_summary {
    enum { TAM_SUMMARY_STALE, TAM_SUMMARY_VALID, TAM_SUMMARY_TOO_LONG } status;
    uint32_t count;
    tam_word words[7];
};

enum tam_thread_index { TAM_BY_ID, TAM_BY_HANDLE, TAM_THREAD_INDEXES };

// Each system has its own record. Shared code uses only the members that they have in common.
#ifdef _WIN32
#include "roots/threads/windows/record.h"
#else
#include "roots/threads/linux/record.h"
#endif

// Guards the lists and indexes. It comes after the collector lock, and a stop holds it throughout.
extern TAM_HIDDEN struct tam_lock tam_threads_lock;
extern TAM_HIDDEN struct tam_thread *tam_threads;
extern TAM_HIDDEN size_t tam_thread_count;
extern TAM_HIDDEN uint64_t tam_thread_changes; // Counts arrivals in that list, and departures.
// Those that are gone. One keeps its handle while that is the only way to its result.
extern TAM_HIDDEN struct tam_thread *tam_dead_threads;

// NULL until the thread first needs its record or is stopped.
extern TAM_HIDDEN _Thread_local struct tam_thread *tam_self;

TAM_COLD struct tam_thread *tam_thread_register_self(void);

// NULL if memory is exhausted.
TAM_INLINE struct tam_thread *tam_thread_self(void)
{
    return tam_likely(tam_self) ? tam_self : tam_thread_register_self();
}

// The rest needs tam_threads_lock.

struct tam_thread *tam_thread_by_id(int id);
// NULL if no record has this key.
struct tam_thread *tam_thread_by_key(enum tam_thread_index index, uintptr_t key);
void tam_thread_enter(struct tam_thread *thread, enum tam_thread_index index, uintptr_t key);
void tam_thread_withdraw(struct tam_thread *thread, enum tam_thread_index index);
// NULL if memory is exhausted.
struct tam_thread *tam_thread_add(int id);
void tam_thread_bury(struct tam_thread *thread);
// With the world stopped: what the dead have left is no root of this collection.
void tam_threads_drop_roots_of_the_dead(void);

// The part of tam_threads_reap that concerns threads. Needs the collector lock instead.
void tam_threads_run_death_hooks(void);

// The system's part has these.

// Gives the calling thread a record, unless memory is exhausted. Takes tam_threads_lock.
void tam_thread_claim_record(void);
bool tam_thread_is_gone(const struct tam_thread *thread);
void tam_thread_note_burial(struct tam_thread *thread);
// For a dead thread whose result only its record leads to.
bool tam_thread_may_await_join(struct tam_thread *thread);
// Catches up with a fork that ran no handlers.
void tam_threads_check_process(void);

// For a held thread: calls `visit` for each of its keys whose value is not NULL.
typedef void tam_key_visitor(long key, uintptr_t value, void *context);
void tam_thread_visit_keys(const struct tam_thread *thread, tam_key_visitor *visit, void *context);
// Copies a held thread's general registers and newest frames, and returns how many words that is.
// The frames of a runtime that is growing a table, and of realloc, are together far smaller.
enum { TAM_NEARBY_WORDS = 512 };
size_t tam_thread_read_nearby(const struct tam_thread *thread, tam_word words[TAM_NEARBY_WORDS]);

// Where a second walk of the list starts, that fetches each thread's memory in time for the first.
TAM_INLINE const struct tam_thread *tam_threads_ahead(void)
{
    enum { LOOKAHEAD = 4 };
    const struct tam_thread *ahead = tam_threads;
    for (int i = 0; ahead && i < LOOKAHEAD; i++)
        ahead = ahead->next;
    return ahead;
}

TAM_INLINE uint32_t tam_thread_mode(const struct tam_thread *thread)
{
    return __atomic_load_n(&thread->state, __ATOMIC_ACQUIRE) & TAM_MODE_BITS;
}

// Sequentially consistent. False if the state was not `from`.
TAM_INLINE bool tam_thread_change_state(struct tam_thread *thread, uint32_t from, uint32_t to)
{
    return __atomic_compare_exchange_n(&thread->state, &from, to, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

TAM_INLINE bool tam_thread_is_alive(const struct tam_thread *thread)
{
    return thread && tam_thread_mode(thread) != TAM_GONE;
}
