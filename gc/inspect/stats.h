// Figures over all collections. Needs the collector lock.
#pragma once

#include "gc/cycle/report.h"

#include <gc/tamis_inspect.h>

// By enum tamis_root_sort.
extern TAM_HIDDEN const char *const tam_root_sort_names[TAMIS_ROOT_SORTS];

void tam_stats_add_pause(const struct tam_pause *pause);
void tam_stats_log(const struct tam_report *report, size_t number);
void tam_stats_add(const struct tam_report *report);
void tam_stats_get(struct tamis_stats *stats);
void tam_stats_print(void);
