// The values of TlsSetValue, FlsSetValue and pthread_setspecific.
#pragma once

#include "roots/report.h"
#include "roots/threads/thread.h"

// Whether this system keeps FLS values as Tamis expects.
bool tam_keys_are_understood(void);

// These are for a visit, after its survey.
void tam_keys_report(const struct tam_visit *visit, const struct tam_thread *thread);
// For a word of a fiber's record that may lead to its values.
void tam_keys_report_fiber_slots(const struct tam_visit *visit, uintptr_t word);
