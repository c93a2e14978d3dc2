#include "gc/policy/pacer.h"

// A small heap may grow to this before its collections start to follow its live size. Below it,
// the fixed cost of a collection would show.
#define SMALL_HEAP (6 * TAM_MIB)
#define LEAST_BUDGET (4 * TAM_MIB)

// Near the ceiling the budget shrinks, but a collector that does nothing else helps nobody.
enum { MOST_SQUEEZE = 16 };

// Boehm's weights are 2 and 1/4. Here pointer-free objects take a larger share of the marking time,
// and the side tables take some of the room.
static size_t work_of(struct tam_pacer_sample sample)
{
    return 2 * sample.scanned - sample.scanned / 4 + sample.leaf / 2 + sample.roots;
}

static size_t full_budget(const struct tam_pacer *pacer, struct tam_pacer_limits limits,
                          struct tam_pacer_sample sample)
{
    size_t live = sample.scanned + sample.leaf;
    // The peak comes after the collection that found the most, which is often a passing spike. So a
    // rise counts in full only when the next collection confirms it.
    size_t work = work_of(sample);
    work = tam_min(work, tam_max(pacer->previous_work, work - work / 4));
    size_t budget = tam_max(work / tam_max(limits.divisor, 1), limits.least_budget);
    budget = tam_max(budget, LEAST_BUDGET);
    return tam_max(tam_min(budget, tam_saturating_sub(limits.ceiling, live)),
                   budget / MOST_SQUEEZE);
}

void tam_pacer_set_budget(struct tam_pacer *pacer, struct tam_pacer_limits limits,
                          struct tam_pacer_sample sample)
{
    pacer->budget = full_budget(pacer, limits, sample);
    pacer->target = sample.scanned + sample.leaf + pacer->budget;
    size_t spare = tam_max(pacer->retained, tam_max(limits.promised, SMALL_HEAP));
    spare = tam_min(spare, limits.ceiling);
    pacer->retained = tam_max(pacer->target, spare);
}

void tam_pacer_update(struct tam_pacer *pacer, struct tam_pacer_limits limits,
                      struct tam_pacer_sample sample)
{
    pacer->spent = 0;
    if (sample.young) {
        // Survivors use up the room, until a full collection has to see how many still live.
        size_t room = tam_saturating_sub(pacer->target, sample.scanned + sample.leaf);
        pacer->budget = tam_max(room, pacer->budget / 8);
        return;
    }
    // Programs have phases, and a page given back costs a fault to get again. So spare memory goes
    // a share at a time, and faster if the program itself asks for collections.
    pacer->retained = tam_min(pacer->retained, sample.resident);
    pacer->retained -= pacer->retained / (sample.requested ? 4 : 16);
    pacer->previous_work = pacer->work;
    pacer->work = work_of(sample);
    tam_pacer_set_budget(pacer, limits, sample);
}
