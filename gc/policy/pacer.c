#include "gc/policy/pacer.h"

// However little a small heap earns, it gets a floor between these, as its collections' cost asks.
#define LOWEST_FLOOR TAM_MIB
#define HIGHEST_FLOOR (4 * TAM_MIB)
// A large heap's memory is dearer than its time, so it gets little more than this for its cost.
#define MOST_EXTRA (20 * TAM_MIB)
// The peak is forgotten at a rate that would use all of it up in this time, or in this many times
// its size of allocation.
#define PEAK_MEMORY_NS 60e9
#define PEAK_MEMORY_TURNOVERS 256

enum {
    // Near the ceiling the budget shrinks, but a collector that does nothing else helps nobody.
    MOST_SQUEEZE = 16,
    // Collections take about one part in this many of an allocating program's processor time.
    USUAL_SHARE = 10,
    // Once collections take a share of the time as small as one in this many, more room saves less
    // than it costs in cache misses.
    NEGLIGIBLE_SHARE = 64,
};

// Boehm's weights are 2 and 1/4. Here pointer-free objects take a larger share of the marking time.
static size_t work_of(struct tam_pacer_sample sample)
{
    double live = (double)(sample.scanned + sample.leaf);
    double lasting = live > 0 ? 1 - (double)sample.floating / live : 1;
    return (size_t)(lasting * (2 * (double)sample.scanned + (double)sample.leaf / 2)) +
           sample.roots;
}

// The budget with which collections would take as long as the program itself. 0 if unknown.
static double break_even_budget(struct tam_pacer_sample sample)
{
    return sample.program_ns
               ? (double)sample.allocated / (double)sample.program_ns * (double)sample.cost_ns
               : 0;
}

static size_t worthwhile_budget(struct tam_pacer_sample sample)
{
    double bytes = break_even_budget(sample) * NEGLIGIBLE_SHARE;
    return bytes < (double)(SIZE_MAX / 4) ? (size_t)bytes : SIZE_MAX / 4;
}

// A short collection that the machine interrupts seems many times as dear, and would set the peak.
// So the floor rises only if two in a row ask for that, or if the heap grows and collections free
// next to nothing.
static void move_floor(struct tam_pacer *pacer, struct tam_pacer_sample sample)
{
    double bytes = break_even_budget(sample) * USUAL_SHARE;
    size_t wanted = bytes < (double)HIGHEST_FLOOR ? (size_t)bytes : HIGHEST_FLOOR;
    pacer->floor = sample.is_growing ? HIGHEST_FLOOR : tam_min(wanted, pacer->wanted_floor);
    pacer->wanted_floor = wanted;
}

static size_t least_budget(const struct tam_pacer *pacer, struct tam_pacer_limits limits)
{
    return tam_max(tam_max(pacer->floor, LOWEST_FLOOR), limits.least_budget);
}

// Moves the budget halfway to where collections would take their usual share of the time.
static size_t weigh_cost(size_t earned, struct tam_pacer_sample sample)
{
    if (!sample.program_ns || sample.requested)
        return earned;
    double wanted = ((double)earned + break_even_budget(sample) * USUAL_SHARE) / 2;
    // A growing heap may stop at any time, and its last budget then sets the peak.
    size_t most =
        earned + tam_min(earned / 4 * (sample.is_growing ? 1 : 3), MOST_EXTRA + earned / 16);
    return wanted < (double)most ? tam_max((size_t)wanted, earned - earned / 4) : most;
}

// Sweeping a page and going through its holes cost as much if it holds no pointers, and even if the
// holes are of no use. Where that makes collections dear, the budget follows all that is `taken`.
static size_t budget_for_sweeping(size_t taken, size_t divisor, struct tam_pacer_sample sample)
{
    if (sample.requested || sample.is_growing)
        return 0;
    double wanted = break_even_budget(sample) * USUAL_SHARE;
    size_t most = taken / divisor;
    return wanted < (double)most ? (size_t)wanted : most;
}

void tam_pacer_set_budget(struct tam_pacer *pacer, struct tam_pacer_limits limits,
                          struct tam_pacer_sample sample)
{
    size_t live = sample.scanned + sample.leaf;
    sample.floating = tam_min(sample.floating, live / 2);
    size_t divisor = tam_max(limits.divisor, 1);
    pacer->earned = work_of(sample) / divisor;
    size_t least = least_budget(pacer, limits);
    size_t earned = tam_max(weigh_cost(tam_max(pacer->earned, pacer->floor), sample), least);

    // Dead objects and useless holes take their room out of the budget, up to a point.
    size_t lost = tam_min(sample.floating + sample.unusable, earned / 2);
    size_t budget = tam_max(earned - lost, least);
    size_t taken = live + sample.unusable;
    budget = tam_max(budget, budget_for_sweeping(taken - sample.floating, divisor, sample));
    pacer->peak = tam_max(pacer->peak, live - sample.floating + earned);

    size_t paid_for = tam_max(tam_saturating_sub(pacer->peak, taken), sample.vacant);
    budget = tam_max(budget, tam_min(paid_for, worthwhile_budget(sample)));

    size_t allowed = tam_saturating_sub(limits.ceiling, taken);
    pacer->is_squeezed = allowed < budget + budget / 4;
    // Whatever used up the last empty pages would leave a few survivors on each, and then a request
    // of another kind or a larger size would fail in a heap that is half free.
    allowed = tam_min(allowed, tam_saturating_sub(limits.heap_limit, taken) / 2);
    pacer->budget = tam_max(tam_min(budget, allowed), earned / MOST_SQUEEZE);
    pacer->goal = taken + pacer->budget;
}

void tam_pacer_update(struct tam_pacer *pacer, struct tam_pacer_limits limits,
                      struct tam_pacer_sample sample)
{
    if (sample.young) {
        // Survivors use up the room, until a full collection has to see how many still live.
        size_t room =
            tam_saturating_sub(pacer->goal, sample.scanned + sample.leaf + sample.unusable);
        size_t worthwhile = tam_max(worthwhile_budget(sample), least_budget(pacer, limits));
        pacer->budget = tam_max(tam_min(room, worthwhile), pacer->budget / 8);
        return;
    }
    move_floor(pacer, sample);
    // A peak that was never reached, or has been given back, is not paid for. A program that asks
    // for collections wants its memory back sooner.
    pacer->peak = tam_min(pacer->peak, sample.resident);
    double forgotten = sample.requested ? 0.25 : (double)sample.program_ns / PEAK_MEMORY_NS;
    pacer->peak = forgotten < 1 ? (size_t)((double)pacer->peak * (1 - forgotten)) : 0;
    pacer->peak = tam_saturating_sub(pacer->peak, sample.allocated / PEAK_MEMORY_TURNOVERS);
    tam_pacer_set_budget(pacer, limits, sample);
}
