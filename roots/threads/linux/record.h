// Part of roots/threads/thread.h.
#pragma once

#include "roots/threads/linux/idleness.h"
#include "roots/threads/linux/signals.h"

#include <pthread.h>
#include <signal.h>
#include <ucontext.h>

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
    bool awaits_join; // Dead, with its death hooks run.

    bool internal;
    bool was_internal; // And is exiting as an ordinary thread.
    bool primordial;   // It initialised the collector.
    bool registered;   // As Boehm's interface understands it. It changes nothing.
    bool exiting;
    bool has_exit_hook;
    bool is_shielded; // It asked to be left alone, and must be stopped all the same.
    // What is known of its table of dynamic TLS blocks, for as long as its context is valid.
    enum { TAM_TLS_UNCHECKED, TAM_TLS_SOUND, TAM_TLS_EMPTY } tls_table;
    bool lacks_foreign_tls; // Likewise.
    bool has_plain_stack;   // Likewise: see roots/stacks/linux/stack.c.
    bool has_ring_buffers;  // For gc/os/linux/ring_users.h.
    uint32_t silent_stops;  // Since it last answered one.
    struct tam_thread_hook *hooks;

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

extern TAM_HIDDEN int tam_process_id;

// Safe to repeat. Returns what is amiss with libc's layout, or NULL.
const char *tam_threads_init(void);

// Makes this record the calling thread's. Safe in a signal handler.
void tam_thread_claim(struct tam_thread *thread);
void tam_thread_set_handle(struct tam_thread *thread, pthread_t handle);
// The kernel's number for a thread as libc has it, or 0 once it has exited.
int tam_thread_id_of(pthread_t handle);

// These need tam_threads_lock.
struct tam_thread *tam_thread_by_handle(pthread_t handle);
// Notes the handle of a claimed record. Any other thread that had it must be gone.
void tam_thread_index_handle(struct tam_thread *thread);
bool tam_thread_exists(int id);

// The registers of a held thread, or NULL if it saved them on its stack instead.
TAM_INLINE const ucontext_t *tam_thread_context(const struct tam_thread *thread)
{
    uint32_t mode = __atomic_load_n(&thread->state, __ATOMIC_ACQUIRE) & TAM_MODE_BITS;
    return mode == TAM_PARKED ? thread->context : NULL;
}
