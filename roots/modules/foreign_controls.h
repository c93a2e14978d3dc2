// The control objects of emulated variables that another runtime serves. Needs the collector lock,
// and except as noted is for a visit.
#pragma once

#include "roots/report.h"

// Far more than any program has.
enum { TAM_MOST_FOREIGN_VARIABLES = 1 << 20 };

// The system's part answers these two: whether `malloc` is glibc's own, and whether some libgcc has
// found no thread library.
bool tam_foreign_uses_glibc_malloc(void);
bool tam_foreign_has_unthreaded_runtime(void);

// Whether a value could be in this block from malloc. The padding between them is less than the
// alignment that it was added for.
TAM_INLINE bool tam_foreign_block_fits(uintptr_t block, uintptr_t value)
{
    uintptr_t padding = value - sizeof(tam_word) - block;
    return padding % sizeof(tam_word) == 0 && padding < (value & -value);
}

// The number of the variable if this word seems to point to a control object, or else 0.
size_t tam_foreign_number_at(uintptr_t word);

// Finds how large the variable with this number can be, out of a table of `count`. Each runtime
// numbers its own, so there may be several; 0 if there is none. False if memory is exhausted.
bool tam_foreign_size_of(size_t number, size_t count, size_t *bytes);
// For each stop, since variables are numbered as the program runs. Not for each visit: the
// collector's own counters can look like a control object, and all visits in a stop must agree.
void tam_foreign_forget_sizes(void);

// A libgcc that finds no thread library uses no key, and keeps the address of a variable's one
// value in its control object. Reports those values.
void tam_foreign_report_unthreaded(const struct tam_visit *visit);
