// Marking while few objects are waiting, as along a list. The pipeline would then wait for memory
// at every stage, where a plain loop lets the processor run ahead along the chain.
#pragma once

#include "gc/mark/marker.h"

// Goes on for a while from the top of the stack, and pushes whatever branches off. If `total`,
// every interior pointer counts.
void tam_follow_chain(struct tam_marker *marker, bool total);
