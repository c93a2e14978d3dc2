// Keeping the program's signal handlers off the threads that a stop holds without waking them.
//
// Such a thread has its signals open. So for the length of the stop, each handler is replaced by a
// detour, which waits until its thread is released and then goes on to that handler. The program
// cannot tell, since it is not running. Should a thread that is never stopped read a detour's
// address, it may keep it: each leads to one handler for ever.
//
// All of it needs the collector lock.
#pragma once

#include "gc/os/base.h"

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
