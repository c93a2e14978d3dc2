// Emulated variables of several shapes, in a module that knows nothing of the collector.
#include "many.h"

#include <stddef.h>

typedef void *volatile slot;

// Each ends with its slots, so that they are missed if it is taken to be shorter than it is.
static __thread slot small[100];
static __thread struct {
    char padding[300000];
    slot slots[100];
} large = {.padding = {1}};
static __thread struct {
    _Alignas(4096) char padding[5000];
    slot slots[100];
} aligned;

#define DEFINE(name) static __thread volatile int name;
#define USE(name) name = 1;
THOUSAND(DEFINE, v)

slot *slots_of(size_t shape)
{
    switch (shape) {
    case 0:
        return small;
    case 1:
        return large.slots;
    default:
        return aligned.slots;
    }
}

// Makes the thread's table grow several times.
void use_many(void)
{
    THOUSAND(USE, v)
}
