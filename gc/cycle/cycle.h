// The phases of a collection. The collector lock guards all of this.
//
//     idle --> protecting --> [pause] --> tracing --> [pause] --> sweeping --> idle
//       |          ^                       |   ^         |           ^
//       |          +--- another round -----+   +- late --+           |
//       +--> [pause], if all marking fits in it ---------------------+
//
// Marking keeps one invariant: a marked object that has been scanned points only to marked objects,
// unless its page counts as written or its card is set. New objects are unmarked. So marking is
// complete once a pause has read the roots and the written pages, and has run out of work. All that
// comes before that pause only makes it short: each round protects the pages, reads the roots in a
// brief pause, and traces from those and from what the last round left written.
//
// The collector has no thread that leads. Whichever of the program's threads needs more space moves
// the collection on (gc/cycle/pace.h), and the helpers only mark and sweep.
#pragma once

#include "gc/cycle/report.h"

enum tam_phase { TAM_IDLE, TAM_PROTECTING, TAM_TRACING, TAM_SWEEPING };

struct tam_cycle {
    enum tam_phase phase;
    bool has_marks;         // Its first pause is over, and its last is not.
    bool marks_are_partial; // A collection was abandoned, so the colours mean nothing.
    bool was_unmarked;      // The program has cleared a mark since marking last began. Atomic.
    // The program is hearing the last events of a pause that tried to finish, and could not.
    bool is_announcing_failure;
    // Its first round is over, and the program is held back so that the others shrink. Atomic.
    bool is_closing;
    size_t moves; // Counts pauses and changes of phase, to tell a stale decision.
    uint64_t work_before_ns;
    size_t marked_before;
    struct tam_report report;
};

extern TAM_HIDDEN struct tam_cycle tam_cycle;

TAM_INLINE bool tam_cycle_is_marking(void)
{
    return tam_cycle.phase == TAM_PROTECTING || tam_cycle.phase == TAM_TRACING;
}

// From idle. The next pause begins its marking.
void tam_cycle_open(bool young, bool requested);

// Brings the report's `work_ns` and `marked` up to date.
void tam_cycle_count_work(void);

// Has the helpers protect pages, if that is how writes are tracked, or else only changes phase.
void tam_cycle_protect(void);
// After a pause that has left work: has the helpers do it.
void tam_cycle_trace(void);

// With threads stopped. Marks from the roots and, for up to `limit_ns`, from all they lead to.
enum tam_marking {
    TAM_MARKING_FAILED,
    TAM_MARKING_DISTURBED, // It has failed because a thread may have run, and can be tried again.
    TAM_MARKING_UNFINISHED,
    TAM_MARKING_FINISHED,
};
enum tam_marking tam_cycle_mark(uint64_t limit_ns, int (*should_stop)(void));

// Still in the pause that has finished marking, and after it.
void tam_cycle_begin_sweep(bool thrifty);
void tam_cycle_release_the_dead(void);

// Drops the marking that is under way, if any. The next collection is full.
void tam_cycle_abandon(void);

// The program is about to clear an object's mark. It need not hold the lock.
void tam_cycle_note_unmarking(struct tam_object object);

// Sweeps this many pages and, if that is the end, reports the collection and plans the next.
// The heap lock must not be held.
void tam_cycle_sweep(size_t pages);
