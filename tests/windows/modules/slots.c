// Slots of each sort that a module can have. It is built once for each emulated-TLS runtime.
#include "tests/support/batch.h"

// From MinGW's start-up code: the module's place in each thread's table, and its TLS template.
extern unsigned long _tls_index;
extern char *_tls_start;

static slot in_data[HELD] = {(void *)1};
static slot in_bss[HELD];
static slot in_native_tls[HELD] __attribute__((section(".tls$SLOTS")));
static _Thread_local slot in_emulated_tls[HELD];

slot *data_slots(void)
{
    return in_data;
}

slot *bss_slots(void)
{
    return in_bss;
}

slot *native_slots(void)
{
    char **blocks;
    __asm__("mov %%gs:0x58, %0" : "=r"(blocks));
    return (slot *)(blocks[_tls_index] + ((uintptr_t)in_native_tls - (uintptr_t)&_tls_start));
}

slot *emulated_slots(void)
{
    return in_emulated_tls;
}
