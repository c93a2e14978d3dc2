// TAMIS_TRACE: a timeline in the trace-event format. Needs the collector lock.
//
// The file is a JSON array that grows with each collection. The format lets the closing bracket be
// missing, so the trace of a program that crashed opens too.
#pragma once

#include "gc/cycle/report.h"

// Returns whether a trace is wanted.
bool tam_trace_init(void);
// These do nothing unless a trace is being written.
void tam_trace_add_pause(const struct tam_report *report);
void tam_trace_add(const struct tam_report *report, size_t number);
void tam_trace_finish(void);
