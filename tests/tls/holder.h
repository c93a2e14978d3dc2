// A holder is a piece of TLS, built in one of many ways, in which a test can keep objects.
#pragma once

#include "tests/support/batch.h"

struct holder {
    slot *(*slots)(void); // The calling thread's.
    size_t count;
};

GC_BEGIN_DECLS
extern const struct holder holder;
GC_END_DECLS
