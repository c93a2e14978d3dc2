#include "holder.h"

#ifndef COUNT
#define COUNT HELD
#endif
#ifndef PADDING
#define PADDING 1
#endif
#ifndef ALIGNMENT
#define ALIGNMENT 8
#endif

// Not static, so that the compiler keeps the access model it is given. The slots come last, so that
// they are missed if a block is taken to be shorter than it is.
_Alignas(ALIGNMENT) __thread struct {
    char padding[PADDING];
    slot slots[COUNT];
} holder_variable;

static slot *slots(void)
{
    return holder_variable.slots;
}

const struct holder holder = {slots, COUNT};
