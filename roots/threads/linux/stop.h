// Holding every other thread still. All of it needs the collector lock.
#pragma once

#include "roots/threads/by_hand.h"
#include "roots/threads/thread.h"

// Any member may be zero.
struct tam_stop_request {
    bool (*prepare)(void); // With the world running. Failure is final.
    bool (*confirm)(void); // With the world stopped. Failure leads to another attempt.
    bool calls_program;    // Its functions may be called during the stop.
    bool may_give_way;     // The caller is in tam_roots_enter: see tam_world_stop_gave_way.
    // These threads must answer the signal, even if they could be held as absent.
    bool wakes_all;
    pthread_t must_park;
};

// Returns false, with all threads running, if it gives way or fails for good. Otherwise the
// caller's signals wait until it calls tam_admit_signals, which it should do with no lock held.
bool tam_threads_stop(struct tam_stop_request request);
void tam_threads_resume(void);

// Sleeps a moment if a stop has only just ended. Otherwise a loop of collections would catch the
// threads again before they had run at all, or had a turn at the locks. Needs no lock.
void tam_let_threads_run(void);
