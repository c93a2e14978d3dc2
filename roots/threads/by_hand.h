// The program's own part in stops. All of it needs the collector lock.
#pragma once

#include "gc/os/base.h"

#include <gc.h>

// Told of each thread that a stop has parked, and again when it is released. May be NULL.
extern TAM_HIDDEN GC_on_thread_event_proc tam_on_thread_event;

// Holds every other thread still while the program goes on. False, with all running, if it fails.
bool tam_stop_by_hand(void);
void tam_resume_by_hand_and_unlock(void);
