// How markers share work.
//
// Each has a private stack, and a queue from which any may steal. It fills the queue only while
// some other marker is idle. The leader is whichever of the program's threads holds the collector
// lock, and it alone calls the functions here, except where noted.
//
// Besides marking, there are chores, which all markers share, and errands, which one helper runs.
//
// Helpers take work only while it is open. When it is closed, or all of it is done, the leader is
// alone and may change states as it likes.
#pragma once

#include "gc/mark/marker.h"

extern TAM_HIDDEN struct tam_marker *const tam_leader;

// Any marker may call these five.

// Called now and then by a busy marker. May take from its stack, or empty it.
void tam_work_poll(struct tam_marker *marker);
// For a root. Returns false if memory is exhausted.
bool tam_work_offer_span(struct tam_span span);
// Sets a marked object aside until the leader is alone in a pause.
void tam_work_leave_to_leader(const void *object);
// For lack of memory: leaves the work on a marker's stack to another pass over the cards.
void tam_work_drop_stack(struct tam_marker *marker);
// Whether no marker has work, or is busy.
bool tam_work_is_done(void);

// Returns NULL if none is left.
const void *tam_work_take_leftover(void);
// Whether any stack has been dropped since the last call.
bool tam_work_take_loss(void);

// Works beside the helpers until all is done, and returns true, or until the deadline or until
// `should_stop`, which may be NULL, returns nonzero. Leaves the work open.
bool tam_work_join(uint64_t deadline_ns, int (*should_stop)(void));
// Opens the work, and leaves all of it to the helpers.
void tam_work_hand_over(void);
// Wakes the helpers now, so that they are there by the time that the roots have been read, and
// keeps them near until it is taken back. The other threads should have stopped: otherwise the
// kernel finds no idle processor, and may queue a helper behind the leader for the whole pause.
void tam_work_expect_much(bool expects);
// Waits for the helpers to put their work back.
void tam_work_close(void);
// While closed: marks from the roots that are still waiting to be read, and traces nothing.
void tam_work_read_spans(void);
// While closed: forgets all work, and gives back the memory that it took.
void tam_work_discard(void);

// While closed: a chore is a number of pieces, which markers do instead of their other work, in
// tam_work_join or after tam_work_hand_over. Until it is ended, "done" refers to the chore alone.
void tam_work_begin_chore(void (*do_piece)(size_t number), size_t pieces);
void tam_work_end_chore(void);
// While closed: all of that at once.
void tam_work_do_chore(void (*do_piece)(size_t number), size_t pieces);

// Makes markers compare and swap, or stop doing so. In the first case it returns once all do.
void tam_work_set_careful(bool careful);

// The time that all markers together have ever spent at work.
uint64_t tam_work_busy_ns(void);
// About how many objects they have ever marked.
size_t tam_work_marked(void);
// How much they have ever had to ask the program, which only a pause can do: one for each look at a
// type's descriptor, each call of a mark procedure, and each pointer that one pushes.
size_t tam_work_asked(void);

// Has a helper run this once, when it has no marking to do. Any thread may ask, and a later errand
// replaces one that has not begun.
void tam_work_send_on_errand(void (*errand)(void));

// A helper's life. Returns when there has been nothing to do for a while.
void tam_work_help(size_t number);

// In a forked child, where the helpers are gone and may have left anything half done.
void tam_work_forget_helpers(void);
