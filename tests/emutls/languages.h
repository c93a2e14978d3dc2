// One variable defined in each language, in a module of its own, and used from all three.
#pragma once

#include "tests/support/batch.h"

GC_BEGIN_DECLS

enum { IN_C, IN_CXX, IN_D, LANGUAGES };

extern __thread slot c_slots[HELD], cxx_slots[HELD], d_slots[HELD];

// The calling thread's variable of that language.
slot *seen_from_cxx(int language);
slot *seen_from_d(int language);
// Returns a variable of the D module, which starts at 7, and adds one to it.
int count_in_d(void);

GC_END_DECLS
