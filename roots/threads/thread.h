// The record of each thread that is known, whether it came to us or a stop found it.
//
// Invariants:
//   - A record is freed only after its thread is really gone, and its memory is never unmapped.
//   - Only the thread itself changes its mode, and never while it is held or suspended, except
//     from running to parked. The exception is a stop that holds it as absent: see linux/absent.h.
//   - Only a holder of tam_threads_lock sets TAM_HELD, TAM_SUSPENDED or TAM_ABSENT.
//   - So what a thread wrote before it left the running mode is stable until it is released.
//   - While the world is stopped, every record in tam_threads but the collector's own is held,
//     and is either parked or inactive.
#pragma once

#include "gc/os/lock.h"
#include "roots/threads/choice.h"
#include "roots/threads/lifetime.h"
#include "roots/threads/linux/idleness.h"
#include "roots/threads/linux/signals.h"

#include <pthread.h>
#include <signal.h>
#include <ucontext.h>

enum {
    TAM_RUNNING = 0,
    TAM_PARKED = 1,   // In the stop signal's handler.
    TAM_INACTIVE = 2, // Has promised to leave the heap alone, and gets no signal.
    TAM_GONE = 3,
    TAM_MODE_BITS = 3,

    TAM_HELD = 4,      // By a stop.
    TAM_SUSPENDED = 8, // By GC_suspend_thread.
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
};

// The few words that point to objects, out of a range that cannot change.
struct tam_summary {
    enum { TAM_SUMMARY_STALE, TAM_SUMMARY_VALID, TAM_SUMMARY_TOO_LONG } status;
    uint32_t count;
    tam_word words[7];
};

enum tam_thread_index { TAM_BY_ID, TAM_BY_HANDLE, TAM_THREAD_INDEXES };

struct tam_thread {
    struct tam_thread *next;
    uint32_t state;
    int id;
    struct tam_addressee addressee;

    // Usually set by the thread itself. They stay 0 for one that was made by a bare clone.
    pthread_t handle;
    char *pointer;
    bool claimed; // The thread's TLS names this record.

    // Under tam_threads_lock. A key is 0 while the record is not in that index.
    struct tam_thread *previous;
    uintptr_t keys[TAM_THREAD_INDEXES];
    struct tam_thread *chains[TAM_THREAD_INDEXES];
    pthread_t listed_handle; // If it was found in libc's list.
    struct tam_stack_bounds own_stack;
    bool own_stack_grows;
    bool signal_unsent;
    bool awaits_join; // Dead, with its watches run.

    bool internal;
    bool primordial; // It initialised the collector.
    bool registered; // As Boehm's interface understands it. It changes nothing.
    bool exiting;
    bool watches_exit;
    bool is_shielded; // It asked to be left alone, and must be stopped all the same.
    // What is known of its table of dynamic TLS blocks, for as long as its context is valid.
    enum { TAM_TLS_UNCHECKED, TAM_TLS_SOUND, TAM_TLS_EMPTY } tls_table;
    bool lacks_foreign_tls; // Likewise.
    uint32_t silent_stops;  // Since it last answered one.
    struct tam_thread_watch *watches;

    const ucontext_t *context; // While parked.
    char *saved_sp;            // While inactive or collecting. NULL if the stack is no root.
    void *fake_stack;
    struct tam_summary registers;
    struct tam_summary key_values;

    // What the program says about its stacks.
    char *declared_bottom;
    struct tamis_stack *coroutine; // NULL for the thread's own stack.
    struct tamis_stack *previous_coroutine;
    struct tam_note parked; // On its own stack, while it runs a coroutine.
    void *altstack_seen;    // Which may be an object that only the kernel points to.

    struct tam_idleness idleness;
};

// Guards the lists and indexes. It comes after the collector lock, and a stop holds it throughout.
extern TAM_HIDDEN struct tam_lock tam_threads_lock;
extern TAM_HIDDEN struct tam_thread *tam_threads;
extern TAM_HIDDEN size_t tam_thread_count;
extern TAM_HIDDEN uint64_t tam_thread_changes; // Counts arrivals in that list, and departures.
// Those that are gone. One keeps its handle while that is the only way to its result.
extern TAM_HIDDEN struct tam_thread *tam_dead_threads;
extern TAM_HIDDEN int tam_process_id;

// NULL until the thread first needs its record or is stopped.
extern TAM_HIDDEN _Thread_local struct tam_thread *tam_self;

// Safe to repeat. Returns what is amiss with libc's layout, or NULL.
const char *tam_threads_init(void);

TAM_COLD struct tam_thread *tam_thread_register_self(void);

// NULL if memory is exhausted.
TAM_INLINE struct tam_thread *tam_thread_self(void)
{
    return tam_likely(tam_self) ? tam_self : tam_thread_register_self();
}

// Makes this record the calling thread's. Safe in a signal handler.
void tam_thread_claim(struct tam_thread *thread);
void tam_thread_set_handle(struct tam_thread *thread, pthread_t handle);
// The kernel's number for a thread as libc has it, or 0 once it has exited.
int tam_thread_id_of(pthread_t handle);

// The rest needs tam_threads_lock.

struct tam_thread *tam_thread_by_id(int id);
struct tam_thread *tam_thread_by_handle(pthread_t handle);
// NULL if memory is exhausted.
struct tam_thread *tam_thread_add(int id);
// Notes the handle of a claimed record. Any other thread that had it must be gone.
void tam_thread_index_handle(struct tam_thread *thread);
void tam_thread_bury(struct tam_thread *thread);
// For a dead thread whose result only its record leads to.
bool tam_thread_may_await_join(struct tam_thread *thread);
bool tam_thread_exists(int id);
// Catches up with a fork that ran no handlers.
void tam_threads_check_process(void);
// The part of tam_threads_reap that concerns threads. Needs the collector lock instead.
void tam_threads_run_watches(void);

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

// The registers of a held thread, or NULL if it saved them on its stack instead.
TAM_INLINE const ucontext_t *tam_thread_context(const struct tam_thread *thread)
{
    return tam_thread_mode(thread) == TAM_PARKED ? thread->context : NULL;
}
