// Lost blocks, summed by the stack that allocated them. All of it needs tam_naming_lock.
#pragma once

#include "gc/inspect/linux/lost/blame.h"
#include "gc/inspect/output.h"
#include "gc/os/table.h"

struct tam_lost_sum {
    size_t blocks;
    size_t bytes;
};

struct tam_lost_report {
    struct tam_table sites;
    struct tam_lost_sum direct;
    struct tam_lost_sum indirect;
};

// False if memory is exhausted.
bool tam_lost_report_make(struct tam_lost_report *report, const struct tam_lost_blocks *lost);

// Adds the direct leaks and then the indirect ones, each with the largest first.
void tam_lost_report_print(const struct tam_lost_report *report, struct tam_buffer *text);
// Adds "N bytes in M blocks".
void tam_lost_sum_print(struct tam_buffer *text, struct tam_lost_sum sum);

// In pprof's format.
struct tam_buffer tam_lost_report_encode(const struct tam_lost_report *report);
