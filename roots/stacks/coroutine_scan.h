// What a collection scans of coroutine stacks. Needs the collector lock.
#pragma once

#include "roots/stacks/coroutine.h"

enum tam_parked { TAM_PARKED_ALL, TAM_PARKED_UNSETTLED, TAM_PARKED_NONE };

// Which parked stacks a visit reports. Whoever narrows this widens it again.
extern TAM_HIDDEN enum tam_parked tam_parked_to_report;

// For a visit: first `begin`, then each thread, and last the parked stacks.
void tam_coroutines_begin_visit(void);
// The stack at this stack pointer, if it is one that the thread has just switched from or to.
struct tamis_stack *tam_coroutine_announced_at(const struct tam_thread *thread, const char *sp);
void tam_coroutine_keep_owner(const struct tam_visit *visit, const struct tamis_stack *stack);
// Keeps the stack's owner, and leaves its frames to the caller.
void tam_coroutine_note_running(const struct tam_visit *visit, struct tamis_stack *stack);
void tam_coroutine_report_whole(const struct tam_visit *visit, const struct tamis_stack *stack);
void tam_coroutines_report_parked(const struct tam_visit *visit);

// For a stack whose frames have all been marked from. Does nothing unless it can be skipped now.
void tam_coroutine_try_to_settle(struct tamis_stack *stack);

// After a visit, while the program runs: reports unsettled stacks whose owners are marked, until
// the deadline, and settles them. The visitor must read each range before it returns. Returns true,
// having reported nothing, once no more is worth doing; call it again when marking has caught up.
bool tam_coroutines_scan_ahead(tam_root_visitor *visitor, bool (*is_live)(const void *owner),
                               uint64_t deadline_ns);

// For the verifier. The second says whether the address is in a settled stack that is as it was.
extern TAM_HIDDEN bool tam_coroutines_keep_digests;
bool tam_coroutine_is_unchanged_at(const void *address);
