// TAMIS_PROFILE and TAMIS_RETENTION: sampled allocations, summed by call stack, and the files that
// are made of them.
#pragma once

#include "gc/heap/object.h"

// These need the collector lock.

void tam_profile_init(void);
// The object, whose page has samples, is being freed by hand.
void tam_profile_forget(struct tam_object object);
// Between marking and sweeping.
void tam_profile_drop_dead(bool young);

// No lock may be held for the rest.

// Once the collector is initialised: starts to serve requests, and the timer.
void tam_profile_start(void);
// Records the caller's stack for an object, and counts it as `weight` bytes.
void tam_profile_add(struct tam_object object, size_t weight);
// Both return 0 or an error number.
int tam_profile_write(const char *path);
int tam_retention_write(const char *path);
// At exit.
void tam_profile_finish(void);
