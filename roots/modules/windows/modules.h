// The modules' data sections and native TLS. They are found in the survey of the address space, so
// the loader's lock is never needed, and a module that is half loaded is seen like any other.
#pragma once

#include "roots/modules/segments.h"
#include "roots/threads/thread.h"

// Maps the lists, since the first collection may come when nothing more can be mapped.
void tam_modules_init(void);

// After each survey. False if memory is exhausted.
bool tam_modules_list(void);

void tam_modules_report_tls(const struct tam_visit *visit, const struct tam_thread *thread);
