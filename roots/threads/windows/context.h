// What depends on the processor.
#pragma once

#include "roots/threads/thread.h"

// Copies a suspended thread's registers to its record. Needs tam_threads_lock.
bool tam_context_read(struct tam_thread *thread);
