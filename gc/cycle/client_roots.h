// What the program's roots callback pushed, and the objects that it marked by hand.
//
// The callback may release a lock or push temporary copies, so it runs only once in a stop. A walk
// replays this record instead.
#pragma once

#include "gc/mark/marker.h"

struct tam_pushed_word {
    uintptr_t word;
    const void *slot;
    enum tam_reach reach;
};

struct tam_client_roots {
    bool listening;   // From tam_client_roots_open to tam_client_roots_close.
    bool in_callback; // And listening.
    bool incomplete;  // Memory ran out.
    TAM_VECTOR(struct tam_pushed_word) pushed;
    TAM_VECTOR(char *) kept; // Marked without being scanned.
};

extern TAM_HIDDEN struct tam_client_roots tam_client_roots;

void tam_client_roots_open(void);
void tam_client_roots_close(void);

// Runs the program's callback, if it has one.
void tam_client_roots_call(void (*callback)(void));

TAM_COLD void tam_client_roots_note_span(struct tam_span span);
// Any marker may call this, from a mark procedure.
TAM_COLD void tam_client_roots_note_kept(char *object);
