// The part of a thread's record that concerns its system calls.
#pragma once

#include "roots/threads/linux/task.h"

struct tam_usage {
    uint64_t clock_ns;
    uint64_t cpu_ns;
    long sleeps;
    long preemptions;
};

// How the stop signal's handler last left a system call.
struct tam_farewell {
    uintptr_t site;
    char *sp;
    long result;
    struct tam_usage usage;
};

struct tam_idleness {
    // Under tam_threads_lock.
    uint64_t held_pattern; // That of the doze in which it is, or last was, held as absent.
    bool was_asleep;       // After the detours were set up, so no handler was already chosen.

    // Atomic. The canary of the doze that the thread is in, whose pattern is 0 between dozes.
    uint64_t pattern;
    tam_word *canaries[2];
    uint64_t handled_in;  // The pattern of a doze in which a handler of the program's has run,
    uint64_t detoured_in; // and of one in which a signal has taken a detour.

    // Written by a stop just before it sends the signal, and read by the handler.
    struct tam_sighting sighting;

    // The thread's own.
    struct tam_farewell farewell;
    uint64_t dozes;
};
