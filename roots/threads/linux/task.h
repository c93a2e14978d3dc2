// What the kernel says of another thread of this process. A refusal is never taken for an answer.
#pragma once

#include "roots/threads/linux/context.h"

#define TAM_TASKS "/proc/self/task"

// The processor time that a thread has had, up to this moment. Thread 0 is the caller. Returns 0 if
// the thread is gone or the kernel will not say.
uint64_t tam_task_cpu_ns(int id);
// Whether that time is advancing.
bool tam_task_is_on_processor(int id);

struct tam_task_status {
    char state; // As ps shows it.
    bool is_kernel_worker;
    bool blocks_all_signals;
};

bool tam_task_status(int id, struct tam_task_status *status);

// What a thread was doing a moment before it was signalled.
struct tam_sighting {
    enum {
        TAM_AWAKE,
        TAM_OUT_OF_SIGHT,     // Not on a processor. Nothing else is known.
        TAM_SEEN,             // Asleep in this call.
        TAM_SEEN_IN_EMULATOR, // The call is the emulator's own.
    } status;
    struct tam_call call;
    char *sp;
    char *pc;
};

// Needs the collector lock.
void tam_task_sight(int id, struct tam_sighting *sighting);
