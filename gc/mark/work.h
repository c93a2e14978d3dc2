// Work that markers share: long spans, and objects that a busy marker hands to idle ones.
//
// Helpers take work only while the leader is in tam_work_drain. At all other times the leader is
// alone, and may change states as it likes.
#pragma once

#include "gc/mark/marker.h"

// Returns false if memory is exhausted.
bool tam_work_offer_span(struct tam_span span);

// Sets a marked object aside until the leader is alone.
void tam_work_leave_to_leader(const void *object, unsigned shape);
// Returns 0 if none is left.
tam_grey tam_work_take_leftover(void);

// Some marked object was dropped unscanned, for lack of memory.
void tam_work_note_loss(void);
bool tam_work_take_loss(void);

// Called now and then by a busy marker. May take from its stack, or empty it.
void tam_work_poll(struct tam_marker *marker);

// Starts a marking phase. If the leader sees `should_stop` return nonzero, all work is dropped.
void tam_work_begin(int (*should_stop)(void));
void tam_work_abandon(void);
bool tam_work_abandoned(void);
void tam_work_end(void);

// Returns when the leader's stack, every helper's and the shared work are all empty.
void tam_work_drain(struct tam_marker *leader);

// A helper's life. Returns when there has been nothing to do for a while.
void tam_work_help(struct tam_marker *helper);

// In a forked child, where the helpers are gone.
void tam_work_forget_helpers(void);
