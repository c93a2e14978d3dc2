// How much of the heap is dead, but kept for finalizers. Markers count no bytes, so this looks at a
// sample of addresses before and after they mark it. Both calls are for a pause.
#pragma once

#include "gc/os/base.h"

void tam_retained_begin(void);
// An estimate of the bytes that have been marked since.
size_t tam_retained_end(void);
