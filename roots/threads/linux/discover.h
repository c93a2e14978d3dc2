// Finding the threads that have no record, from libc's list and from /proc. Part of a stop.
#pragma once

#include "roots/report.h"
#include "roots/threads/thread.h"

enum tam_discovery { TAM_FOUND_ALL, TAM_LOOK_AGAIN, TAM_ONE_IS_STARTING, TAM_CANNOT_TELL };

// Carried from one look to the next within a stop.
struct tam_search {
    bool creators_run; // Some threads are left running, and libc's list is locked against them.
    size_t tasks_listed;
};

// Call when every known thread is held. Starts to hold the new ones that it finds.
enum tam_discovery tam_discover_threads(struct tam_search *search);

// Whether a signalled thread is gone, or is a task that runs no code of the program.
bool tam_thread_will_never_answer(const struct tam_thread *thread);

// Start arguments and results of the threads that are not running.
void tam_report_idle_descriptors(const struct tam_visit *visit);
