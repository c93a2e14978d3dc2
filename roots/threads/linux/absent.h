// Holding a thread that is asleep in the kernel, without its answer.
//
// That takes its registers, and a way to keep it from the program if it wakes. There are two cases.
//
// A dozing thread has its registers in a signal frame. It can wake in two ways. If its call
// returns, the code after that waits for the stop. If a signal comes, so does the handler's detour.
// But a handler can get round the detours: the kernel may have chosen it before they were set up
// and have yet to write its frame, or a callback or a thread that is left running may install it.
// To see that a thread is asleep rules out the first, but takes as long as waking it. So most are
// held on trust, and all canaries are read again before anything is done that cannot be undone. A
// handler that begins after that finds marking over, and needs the collector lock to allocate or
// free. One that jumps back into an allocation is the heap's concern: see gc/heap/restless.h.
//
// A thread in posix_spawn has saved its registers on its stack, and blocked every signal until its
// child has started a program. Ours is pending, and stops it before it can leave libc.
//
// All of it needs tam_threads_lock.
#pragma once

#include "roots/threads/thread.h"

// Begin once all threads that could change a signal's handler are held.
void tam_begin_holding_dozers(void);
void tam_end_holding_dozers(void);
// Between those calls. False if this one needs a signal.
bool tam_hold_dozing(struct tam_thread *thread, bool must_answer);
// Call before any other signal of ours is sent to a thread that may be dozing.
void tam_prepare_to_wake_dozing(struct tam_thread *thread);
// Fetches what tam_hold_dozing will read.
void tam_prefetch_dozing(const struct tam_thread *thread);
// Call if other threads have run since. False if the stop must start again.
bool tam_dozers_are_still_held(void);
// False if one may have run a handler since it was held. The next stops then trust none.
bool tam_dozers_have_stayed_still(void);

bool tam_is_spawning(const struct tam_sighting *sighting);
// For a thread that has been sent the signal, and has not answered. False if it is not spawning.
bool tam_hold_spawning(struct tam_thread *thread);

// Call once no thread is absent, or none need stay still any longer.
void tam_absent_take_down_detours(void);
void tam_absent_release(struct tam_thread *thread);
