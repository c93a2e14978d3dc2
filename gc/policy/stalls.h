// How to keep a collection's stalls within the pause target. Arithmetic only, so that tests can
// drive it.
//
// A collection that is expected to fit in the target is done in one pause, which is the cheapest
// way. Any other marks while the program runs. It begins early enough for the helpers to finish as
// the budget runs out. If they fall behind, allocation makes up the difference in short slices.
// After the first round it marks for most of the time, or rounds might never shrink.
#pragma once

#include "gc/os/base.h"

// What the last collection of one sort, young or full, has taught.
struct tam_forecast {
    uint64_t pause_ns;          // Of marking it all in one pause.
    double pause_ns_per_object; // When that was last done, or 0 if not known.
    double doubt;               // The share that is added to `pause_ns`, since some ran late.
    uint64_t work_ns;           // Of marking it while the program runs, on all processors.
    uint64_t final_pause_ns;
    uint64_t roots_ns; // What even the shortest pause took, as each reads all the stacks.
    size_t asked;      // Steps that only a pause can take, as they depend on the program.
    // For each byte that the program allocated while it was being marked:
    double survival;          // The bytes that were marked too.
    double extra_ns_per_byte; // The faults and the rescanning.
};

// A pause or a slice of this length is not worth shortening.
uint64_t tam_stalls_short_ns(uint64_t target_ns);

// A timing brought up to date. One slow sample may be the system's doing, so it counts half.
double tam_stalls_blend(double known, double sample);

// How long one pause would have taken over objects that were traced beside the program instead.
uint64_t tam_stalls_as_one_pause(struct tam_forecast forecast, uint64_t tracing_ns, size_t objects);

// The doubt after one more collection. `late_ns` is the length of its first pause if that was cut
// short, or else 0. The cause tends to recur, be it a chain that only one marker can follow or a
// heap whose size swings, so doubt fades slowly.
double tam_stalls_doubt(struct tam_forecast forecast, uint64_t late_ns);

// What is left, after one more collection, of a cost that is avoided and so not measured again.
uint64_t tam_stalls_fade(uint64_t ns);

// What a pause may take beyond its limit for so many steps that only a pause can take.
uint64_t tam_stalls_time_to_ask(size_t steps);

// How long a collection's first pause may mark for, or 0 if it should only read the roots.
// `frequent` is for a young collection in a heap whose full ones do not fit in the target.
uint64_t tam_stalls_first_limit(struct tam_forecast forecast, uint64_t target_ns, bool frequent);

// How long a pause may mark for that tries to finish, after so many have failed. It grows without
// bound, so that a collection always ends.
uint64_t tam_stalls_final_limit(struct tam_forecast forecast, uint64_t target_ns,
                                unsigned failures);

// How much of the budget to leave for the program to allocate while it is being marked.
size_t tam_stalls_lead(struct tam_forecast forecast, size_t budget, double bytes_per_ns,
                       size_t helpers);

// How far a concurrent collection has got.
struct tam_progress {
    size_t allocated; // Since it began.
    size_t runway;    // What may be allocated before it should end.
    size_t budget;
    uint64_t work_ns;
    uint64_t expected_work_ns;
    bool is_closing;         // All that is left is to catch up with the program's writes.
    uint64_t since_slice_ns; // Since a thread last marked for its allocation.
};

// A time that no marking takes, and that can still be added to a clock.
#define TAM_UNTIL_THE_END (UINT64_MAX / 4)

// How long the allocating thread should mark for now: 0, a slice, or TAM_UNTIL_THE_END.
uint64_t tam_stalls_assist(struct tam_progress progress, uint64_t target_ns);

// Whether a request could use up a collection's least lead all at once.
bool tam_stalls_is_huge(size_t request, size_t budget);

// How long one request may go on helping a collection, or 0 if a slice is enough. For a huge one
// that is about as long as filling it would take, and longer once more than the budget is `spent`.
uint64_t tam_stalls_patience(size_t request, size_t spent, size_t budget, uint64_t target_ns);

// How the rounds of a concurrent collection have gone.
struct tam_convergence {
    uint64_t least_work_ns;
    unsigned stagnant_rounds; // That had nearly as much work as an earlier one.
};

void tam_stalls_note_round(struct tam_convergence *convergence, uint64_t work_ns);

// How long a pause may mark for, if this much work is expected to be left. 0 if another round is
// better: the pause would pass the target, or would not be short while rounds are getting shorter.
uint64_t tam_stalls_time_to_finish(struct tam_convergence convergence, uint64_t expected_ns,
                                   uint64_t target_ns);
