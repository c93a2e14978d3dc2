// Ranges that the program adds to the roots or excludes from them. Needs the collector lock.
#pragma once

#include "roots/report.h"

// False if memory is exhausted.
bool tam_ranges_add(const void *begin, const void *end);
// Removes the added ranges that lie wholly inside this one.
void tam_ranges_remove(const void *begin, const void *end);
void tam_ranges_clear(void);

// Applies to added ranges and data segments. Without memory to note it, the range stays a root.
void tam_ranges_exclude(const void *begin, const void *end);
void tam_ranges_clear_exclusions(void);

tam_reporter tam_report_unless_excluded;
void tam_ranges_report(const struct tam_visit *visit);
