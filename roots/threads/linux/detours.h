// Keeping the program's signal handlers off the threads that a stop holds without waking them.
//
// Such a thread has its signals open. So for the length of the stop, each handler is replaced by a
// detour, which waits until its thread is released and then goes on to that handler. The program
// cannot tell, since it is not running. Should a thread that is never stopped read a detour's
// address, it may keep it: each leads to one handler for ever.
//
// All of it needs the collector lock.
#pragma once

#include "roots/threads/linux/signals.h"

enum tam_detours {
    TAM_NO_HANDLERS,
    TAM_DETOURED,
    TAM_DETOURS_FAILED,
};

// May be repeated. Stores whether it found a handler that had no detour.
enum tam_detours tam_detours_set_up(bool *any_new);
void tam_detours_take_down(void);

// Copies words with the processor's own loads, up to the first that faults, and returns how many.
// A detour catches that fault, and passes on any other. In or out of a stop.
size_t tam_detours_guard_copy(tam_word *to, const tam_word *from, size_t count);

// What a guard has changed, and must put back.
struct tam_guard {
    struct tam_fault_guard {
        int signal;
        bool is_up;
        struct tam_signal_action before;
        struct tam_signal_action meanwhile;
    } faults[2];
    bool has_masked;
    bool has_disabled;
    uint64_t mask;
    stack_t altstack;
};

// The same in steps, so that many copies can share the guard's ten system calls.
void tam_detours_begin_guard(struct tam_guard *guard);
size_t tam_detours_load(tam_word *to, const tam_word *from, size_t count);
void tam_detours_end_guard(const struct tam_guard *guard);
