#pragma once

enum { SLOTS = 1000 };

// Each returns the calling thread's own array.
void **native_slots(void);
void **emulated_slots(void);
