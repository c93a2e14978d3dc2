// For programs that would rather not start than run with a heap that only grows.
#pragma once

// Ends the process unless a collection is possible. The collector must have started, and no lock
// may be held.
void tam_require_collection(void);

// The same, if TAMIS_REQUIRE_COLLECTION is on.
void tam_requirement_apply_setting(void);
