// A thread's descriptor in winpthreads, MinGW's pthreads. Any module may have a copy of that
// library, with no symbols, so a descriptor is recognised by its contents. One of the thread's TLS
// slots points to it. It is never freed, and is cleared once the thread has been joined.
#pragma once

#include "gc/os/base.h"

#define TAM_PTHREAD_IS_LIVE UINT32_C(0xBAB1F00D)
#define TAM_PTHREAD_UNLOCKED ((intptr_t)-1)

// The start of it.
struct tam_pthread {
    uint32_t status; // Live if pthread_create made it, and otherwise 0.
    tam_word argument_or_result;
    tam_word function;
    tam_word unused_1[6];
    uint32_t key_count;
    const tam_word *key_values;
    tam_word unused_2[2];
    intptr_t keys_lock;
    uint32_t id;
};

static_assert(offsetof(struct tam_pthread, id) == 112, "the layout is that of winpthreads");

// Copies the descriptor, if the word points to the one of this thread.
bool tam_pthread_read(uintptr_t word, int id, struct tam_pthread *copy);
