// Not keeping a processor from a thread that has more need of it.
//
// If every other processor is busy at the moment that a helper wakes, the kernel may put it on the
// program's. It would keep that for milliseconds, and stay even once another is idle.
#pragma once

#include "gc/os/base.h"

// Tells the helpers which processor the program is using. Any thread may call it.
void tam_note_processor(void);

// For a helper: whether it has lately been seen on that one.
bool tam_is_in_the_way(uint64_t now_ns);
// If so, sleeps a moment. On waking it is given an idle processor, if there is one by then.
void tam_make_way(void);

// One turn of a loop that waits for another marker. `spins` starts at 0.
void tam_wait_a_moment(unsigned *spins);
