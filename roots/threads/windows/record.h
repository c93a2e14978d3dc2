// Part of roots/threads/thread.h. A thread is either running or, during a stop, parked.
#pragma once

// The general registers, and 32 vector registers of 64 bytes.
enum { TAM_GENERAL_REGISTERS = 16, TAM_REGISTER_WORDS = TAM_GENERAL_REGISTERS + 32 * 8 };

struct tam_thread {
    struct tam_thread *next;
    uint32_t state;
    int id;
    void *handle; // While it is open, the system gives no other thread the same number.
    struct tam_thread_block *block;
    bool claimed; // The thread's TLS names this record.

    // Under tam_threads_lock. A key is 0 while the record is not in that index.
    struct tam_thread *previous;
    uintptr_t keys[TAM_THREAD_INDEXES];
    struct tam_thread *chains[TAM_THREAD_INDEXES];
    struct tam_stack_bounds own_stack; // The system's stack that it was on at the last visit.
    bool awaits_join;
    bool internal;
    bool is_suspended; // By this stop, though it may not have come to rest yet.

    bool primordial; // It initialised the collector.
    bool registered; // As Boehm's interface understands it. It changes nothing.
    bool opted_out;
    bool lacks_foreign_tls; // Known for as long as it is parked.
    struct tam_thread_hook *hooks;

    char *saved_sp;   // While collecting.
    char *stated_top; // Of its stack, as its block had it when it was parked or began to collect.
    char *sp;         // While parked, as are the registers.
    size_t register_count;
    tam_word register_words[TAM_REGISTER_WORDS];

    // What the program says about its stacks.
    char *declared_bottom;
    struct tamis_stack *coroutine; // NULL for the thread's own stack.
    struct tamis_stack *previous_coroutine;
    struct tam_note parked; // On its own stack, while it runs a coroutine.
};
