#include "gc/policy/pacer.h"

// Below this, the fixed cost of a collection would show.
#define LEAST_BUDGET (4 * TAM_MIB)
// The peak is forgotten at a rate that would use all of it up in this time, or in this many times
// its size of allocation.
#define PEAK_MEMORY_NS 60e9
#define PEAK_MEMORY_TURNOVERS 256

enum {
    // Near the ceiling the budget shrinks, but a collector that does nothing else helps nobody.
    MOST_SQUEEZE = 16,
    // Once collections take a share of the time as small as one in this many, more room saves less
    // than it costs in cache misses.
    NEGLIGIBLE_SHARE = 64,
};

// Boehm's weights are 2 and 1/4.
static size_t work_of(struct tam_pacer_sample sample)
{
    double live = (double)(sample.scanned + sample.leaf);
    double lasting = live > 0 ? 1 - (double)tam_min(sample.floating, (size_t)live / 2) / live : 1;
    return (size_t)(lasting * (2.25 * (double)sample.scanned + 0.5 * (double)sample.leaf)) +
           sample.roots;
}

static size_t worthwhile_budget(struct tam_pacer_sample sample)
{
    double bytes_per_ns = (double)sample.allocated / (double)tam_max(sample.program_ns, 1);
    double bytes = bytes_per_ns * (double)sample.cost_ns * NEGLIGIBLE_SHARE;
    return bytes < (double)(SIZE_MAX / 4) ? (size_t)bytes : SIZE_MAX / 4;
}

void tam_pacer_set_budget(struct tam_pacer *pacer, struct tam_pacer_limits limits,
                          struct tam_pacer_sample sample)
{
    size_t live = sample.scanned + sample.leaf;
    pacer->earned = work_of(sample) / tam_max(limits.divisor, 1);
    size_t least = tam_max(limits.least_budget, LEAST_BUDGET);
    size_t earned = tam_max(pacer->earned, least);

    // Dead objects and useless holes take their room out of the budget, up to a point.
    size_t lost = tam_min(sample.floating + sample.unusable, earned / 3);
    size_t budget = tam_max(earned - lost, least);
    size_t taken = live + sample.unusable;
    pacer->peak = tam_max(pacer->peak, tam_min(taken + budget, live + earned));

    size_t paid_for = tam_max(tam_saturating_sub(pacer->peak, taken), sample.vacant);
    budget = tam_max(budget, tam_min(paid_for, worthwhile_budget(sample)));

    pacer->budget =
        tam_max(tam_min(budget, tam_saturating_sub(limits.ceiling, taken)), earned / MOST_SQUEEZE);
    pacer->goal = taken + pacer->budget;
}

void tam_pacer_update(struct tam_pacer *pacer, struct tam_pacer_limits limits,
                      struct tam_pacer_sample sample)
{
    if (sample.young) {
        // Survivors use up the room, until a full collection has to see how many still live.
        size_t room =
            tam_saturating_sub(pacer->goal, sample.scanned + sample.leaf + sample.unusable);
        size_t worthwhile =
            tam_max(worthwhile_budget(sample), tam_max(limits.least_budget, LEAST_BUDGET));
        pacer->budget = tam_max(tam_min(room, worthwhile), pacer->budget / 8);
        return;
    }
    // A peak that was never reached, or has been given back, is not paid for. A program that asks
    // for collections wants its memory back sooner.
    pacer->peak = tam_min(pacer->peak, sample.resident);
    double forgotten = sample.requested ? 0.25 : (double)sample.program_ns / PEAK_MEMORY_NS;
    pacer->peak = forgotten < 1 ? (size_t)((double)pacer->peak * (1 - forgotten)) : 0;
    pacer->peak = tam_saturating_sub(pacer->peak, sample.allocated / PEAK_MEMORY_TURNOVERS);
    tam_pacer_set_budget(pacer, limits, sample);
}
