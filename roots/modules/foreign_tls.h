// Emulated TLS that libgcc or compiler-rt serves, be it from a library or from a copy that is
// hidden in a stripped module. No symbol is needed, because the storage is recognised by its shape:
//
//   - One of the thread's key values points to a table from malloc: a count, in some versions after
//     another word, and then a pointer for each variable that the thread has used.
//   - Each value is in a block of its own from malloc, whose address is in the word before it.
//   - Each variable has a control object in its module's data, with its size and its number.
//
// What only looks like this keeps garbage alive at worst. For the collecting thread, during a
// visit.
#pragma once

#include "roots/report.h"
#include "roots/threads/thread.h"

// False if memory is exhausted.
bool tam_foreign_tls_report(const struct tam_visit *visit, struct tam_thread *thread);
