// Threads' start arguments and results, while only memory from malloc holds them.
#pragma once

#include "roots/report.h"
#include "roots/threads/thread.h"

// For a visit. The argument of a thread that this one is starting, or its own if it is just
// starting.
void tam_starts_report(const struct tam_visit *visit, const struct tam_thread *thread);

// As the calling thread exits: remembers where pthread_join will find its result.
void tam_results_note_own(void);
// For a visit. False if memory ran out when some result was to be noted.
bool tam_results_report(const struct tam_visit *visit);
