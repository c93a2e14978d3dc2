#include "gc/policy/generations.h"

// Under this, a young collection's system calls and faults cost as much as it could save.
#define LEAST_FULL_NS 1000000
// With less, that time has gone to threads and their stacks, which a young one does not spare.
#define LEAST_OLD_BYTES (TAM_MIB / 2)

enum { MOST_FAILURES = 6 };

static bool most_survived(struct tam_generation_sample sample)
{
    return sample.growth > sample.allocated / 2;
}

static enum tam_next_sort start_series(struct tam_generations *state,
                                       struct tam_generation_sample sample)
{
    state->young_count = 0;
    state->cost_ns = (double)sample.cost_ns;
    state->freed = (double)sample.room;
    if (state->full_to_skip > 0) {
        state->full_to_skip--;
        return TAM_NEXT_FULL;
    }
    if (sample.cost_ns < tam_max(LEAST_FULL_NS, 2 * sample.tracking_ns) ||
        sample.old < LEAST_OLD_BYTES || most_survived(sample) ||
        sample.exposed >= sample.scanned / 2)
        return TAM_NEXT_FULL;
    return sample.prepared ? TAM_NEXT_YOUNG : TAM_NEXT_PREPARED_FULL;
}

enum tam_next_sort tam_generations_choose(struct tam_generations *state,
                                          struct tam_generation_sample sample)
{
    if (!sample.young)
        return start_series(state, sample);

    double freed = (double)sample.room;
    double cost_ns = (double)sample.cost_ns;
    bool paid = freed * state->cost_ns > cost_ns * state->freed && !most_survived(sample);
    state->freed += freed;
    state->cost_ns += cost_ns;
    if (++state->young_count == 1) {
        // A young collection that frees little also leaves the next full one no time to prepare.
        unsigned weight = most_survived(sample) ? 4 : 2;
        state->failures = paid ? 0 : (unsigned)tam_min(state->failures + weight, MOST_FAILURES);
        state->full_to_skip = (1U << state->failures) - 1;
    }
    if (paid && state->young_count < TAM_LONGEST_YOUNG_SERIES)
        return TAM_NEXT_YOUNG;
    return state->full_to_skip ? TAM_NEXT_FULL : TAM_NEXT_PREPARED_FULL;
}
