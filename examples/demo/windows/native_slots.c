// GCC has no native TLS for Windows, so this does by hand what MSVC and clang do.
#include "../slots.h"

#include <stdint.h>

// From MinGW's start-up code: the module's place in each thread's table, and its TLS template.
extern unsigned long _tls_index;
extern char *_tls_start;

static void *slots[SLOTS] __attribute__((section(".tls$DEMO")));

void **native_slots(void)
{
    char **blocks;
    __asm__("mov %%gs:0x58, %0" : "=r"(blocks));
    return (void **)(blocks[_tls_index] + ((uintptr_t)slots - (uintptr_t)&_tls_start));
}
