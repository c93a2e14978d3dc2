// Holding a thread that is asleep in the kernel, without its answer.
//
// That takes its registers, and a way to keep it from the program if it wakes. There are two cases.
//
// A dozing thread has its registers in a signal frame. It can wake in two ways. If its call
// returns, the code after that waits for the stop. If a signal comes, so does the handler's detour.
// It remains to show that no handler began before the detours were set up. The canary shows that,
// but for one whose frame the kernel has yet to write. A thread that is seen asleep has no such
// frame to come, but seeing that takes as long as waking it. So most are held on trust, and their
// canaries are read again before anything is done that cannot be undone. Only a thread that could
// allocate without a lock, in a program that has handlers, must be seen asleep in each stop.
//
// A thread in posix_spawn has saved its registers on its stack, and blocked every signal until its
// child has started a program. Ours is pending, and stops it before it can leave libc.
//
// All of it needs tam_threads_lock.
#pragma once

#include "roots/threads/thread.h"

// Call once all threads that could change a signal's handler are held. False if this one needs a
// signal.
bool tam_hold_dozing(struct tam_thread *thread, bool must_answer);
// Call before any other signal of ours is sent to a thread that may be dozing.
void tam_prepare_to_wake_dozing(struct tam_thread *thread);
// Fetches what tam_hold_dozing will read.
void tam_prefetch_dozing(const struct tam_thread *thread);
// Call if other threads have run since. False if the stop must start again.
bool tam_dozers_are_still_held(void);
// False if one that is held on trust may have run a handler. The next stops then trust none.
bool tam_dozers_have_kept_trust(void);

bool tam_is_spawning(const struct tam_sighting *sighting);
// For a thread that has been sent the signal, and has not answered. False if it is not spawning.
bool tam_hold_spawning(struct tam_thread *thread);

// Call once no thread is absent, or none need stay still any longer.
void tam_absent_take_down_detours(void);
void tam_absent_release(struct tam_thread *thread);
