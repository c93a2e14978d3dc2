// Gives memory back once the program has gone idle, when no allocation will come to do it.
#pragma once

#include "gc/os/base.h"

// Starts the thread that does this, if the heap is large enough. No lock may be held.
void tam_idle_start_janitor(void);

// Whether that thread has collected since the last call, and so may have left finalizers to run.
bool tam_idle_has_collected(void);

void tam_idle_forget_in_child(void);
