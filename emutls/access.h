// Between the entry points and the system's part of the runtime.
#pragma once

#include "emutls/variables.h"

// The system's part: for an access that the thread's table does not answer.
TAM_COLD void *tam_emutls_miss(struct tam_emutls_control *control);

// Makes the calling thread's value of a variable that Tamis serves.
TAM_COLD void *tam_emutls_first_access(struct tam_emutls_control *control);
// In the child of a fork.
void tam_emutls_note_thread_id(void);
