// What malloc does besides handing out blocks. The process's first calls fix it.
#pragma once

#include "gc/malloc/observer.h"

struct tam_malloc_mode {
    bool is_chosen;
    bool collects;
    // A word after each block, or nothing. It holds the observer's tag, and keeps a pointer just
    // past the block within it. Blocks that come before the choice have one, in case.
    size_t tag_bytes;
    const struct tam_malloc_observer *observer;
};

extern TAM_HIDDEN struct tam_malloc_mode tam_malloc_mode;

// Unless it is `now_or_never`, this waits for a later call if libc has yet to set the environment
// up. It is over before there can be a second thread.
void tam_malloc_choose_mode(bool now_or_never);
