// Compiled twice: as usual for native_slots, and with `clang -femulated-tls` for emulated_slots.
// On Windows, where GCC always emulates TLS, it is compiled only for the second.
#include "slots.h"

#ifndef SLOTS_FUNCTION
#define SLOTS_FUNCTION native_slots
#endif

static _Thread_local void *slots[SLOTS];

void **SLOTS_FUNCTION(void)
{
    return slots;
}
