// All that the collector's core tells the tools that observe it, which are in gc/inspect.
// The collector lock is held, except where noted.
#pragma once

#include "gc/cycle/report.h"

// Both are fixed at start-up.
extern TAM_HIDDEN bool tam_verifying;
extern TAM_HIDDEN size_t tam_sample_period; // The heap profile's, or 0 if there is none.

// In a pause: a collection's marking begins.
void tam_event_marking(void);
// In a pause: the roots have been marked from. This runs `settle`, which marks for finalization.
void tam_event_settling(const struct tam_report *report, void (*settle)(void));
// In a pause: marking is over, and nothing has been swept.
void tam_event_marked(const struct tam_report *report);
// In a pause: the sweep has begun.
void tam_event_sweeping(const struct tam_report *report);
// After that pause, with the heap lock still held.
void tam_event_resumed(void);

// After every pause that has marked.
void tam_event_paused(const struct tam_report *report);
// Once the sweep is over.
void tam_event_collected(const struct tam_report *report, size_t number);

// No lock is held. The object stands for `weight` bytes of allocation.
void tam_event_sampled(struct tam_object object, size_t weight);
// An object is being freed by hand on a page that has samples, or while verifying.
void tam_event_sample_freed(struct tam_object object);
void tam_event_poison(struct tam_object object);
