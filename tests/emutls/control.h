// The compilers' interface, for variables that are made at run time as a JIT would make them.
#pragma once

#include <stddef.h>

struct control {
    size_t bytes;
    size_t alignment;
    size_t key;
    const void *initial;
};

void *address_of(struct control *control) __asm__("__emutls_get_address");
void register_common(struct control *control, size_t bytes, size_t alignment,
                     const void *initial) __asm__("__emutls_register_common");
