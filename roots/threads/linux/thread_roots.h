// Everything that one thread holds: registers, stacks, key values and ELF TLS.
#pragma once

#include "roots/report.h"
#include "roots/threads/thread.h"

// For all of them, with the world stopped. False if some of it cannot be found.
bool tam_threads_report(const struct tam_visit *visit);
