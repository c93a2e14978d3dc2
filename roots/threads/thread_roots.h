// Everything that one thread holds: registers, stacks, key values and ELF TLS.
#pragma once

#include "roots/report.h"
#include "roots/threads/thread.h"

// For a held thread or the collecting one. False if some of it cannot be found.
bool tam_thread_report(const struct tam_visit *visit, struct tam_thread *thread);
