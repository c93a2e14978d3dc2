// Variables that several modules use, of which each test makes another module the first user.
#pragma once

#include "tests/support/batch.h"

#ifdef __cplusplus
extern "C" {
#endif

// Defined in a DLL that libgcc serves.
extern __thread slot libgccs_first[HELD], libgccs_second[HELD];
slot *slots_by_libgcc(int which);

// Defined in a DLL that links Tamis, and used by one that does not and is loaded later.
extern __thread slot ours_first[HELD], ours_second[HELD];

#ifdef __cplusplus
}
#endif
