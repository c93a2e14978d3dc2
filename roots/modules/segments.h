// The loaded modules' writable data, as the system's part last listed it. Needs the collector lock.
#pragma once

#include "roots/report.h"

// The program's choice of data segments, or NULL for all.
extern TAM_HIDDEN int (*tam_segment_filter)(const char *module, void *begin, size_t bytes);

// A listing calls `clear`, then `add` for each segment, and then `index`. Those that return a value
// give false if memory is exhausted. The module's name must last until the next listing.
bool tam_segments_reserve(size_t count);
void tam_segments_clear(void);
bool tam_segment_add(const char *module, uintptr_t begin, uintptr_t end, bool may_have_controls);
void tam_segments_index(void);

// Whether a module may have been unloaded since the last call. Needs tam_roots_enter.
bool tam_modules_may_have_gone(void);

// Whether the range is inside one writable segment. Takes logarithmic time.
bool tam_modules_data_contains(const void *begin, size_t bytes);
// Visits every segment that may have control objects of emulated TLS, whether or not the program
// wants it to be a root. A part that is no root may be unreadable.
void tam_modules_visit_data(void (*visit)(const char *begin, const char *end, void *context),
                            void *context);

void tam_modules_report(const struct tam_visit *visit);
