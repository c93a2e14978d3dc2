#include "gc/policy/stalls.h"

enum {
    LEAST_SLICE_NS = 20000, // Less would be spent mostly on starting and stopping.
    FAILURES_WITHIN_TARGET = 6,
    // A program can dirty pages about as fast as a marker rescans them. Given a fifth of the time,
    // it leaves each round about a tenth of the one before.
    SLICE_PER_RESPITE = 4,
    ASKING_NS = 30,       // With room for cache misses. Measured at 6 to 20.
    LEAST_LEAD_SHARE = 8, // Of the budget.
    HOPELESS_ROUNDS = 2,  // One that is no shorter may be the machine's doing.
    MOST_DOUBT = 3,
    DOUBT_MEMORY = 32, // In collections, like the next.
    COST_MEMORY = 128,
};

// Faulting fresh memory in, and filling it. Measured at 0.3 to 1.5.
#define FILLING_NS_PER_BYTE 0.5

// The share of the helpers' work that may go to waste before the lead shrinks. At twice this, it is
// at its least.
#define USUAL_WASTE 0.45

uint64_t tam_stalls_short_ns(uint64_t target_ns)
{
    return tam_max(tam_min(target_ns, UINT64_MAX / 2) / 20, LEAST_SLICE_NS);
}

double tam_stalls_blend(double known, double sample)
{
    return known > 0 && known < sample ? (known + sample) / 2 : sample;
}

// Markers that share the caches with a running program can take twice as long.
uint64_t tam_stalls_as_one_pause(struct tam_forecast forecast, uint64_t tracing_ns, size_t objects)
{
    uint64_t ns = (uint64_t)(forecast.pause_ns_per_object * (double)objects);
    return ns ? tam_max(tam_min(ns, tracing_ns), tracing_ns / 2) : tracing_ns;
}

double tam_stalls_doubt(struct tam_forecast forecast, uint64_t late_ns)
{
    if (!late_ns)
        return forecast.doubt - forecast.doubt / DOUBT_MEMORY;
    // Nobody knows how long it would have gone on. Take it as half as long again.
    double doubt = 1.5 * (double)late_ns / (double)tam_max(forecast.pause_ns, 1) - 1;
    return doubt > MOST_DOUBT ? MOST_DOUBT : doubt > forecast.doubt ? doubt : forecast.doubt;
}

uint64_t tam_stalls_fade(uint64_t ns)
{
    return ns - ns / COST_MEMORY;
}

// Stopping, the roots and the weak tables need the rest.
static uint64_t marking_share(uint64_t target_ns)
{
    return tam_max(target_ns - target_ns / 5, LEAST_SLICE_NS);
}

uint64_t tam_stalls_time_to_ask(size_t steps)
{
    return (uint64_t)steps * ASKING_NS;
}

uint64_t tam_stalls_first_limit(struct tam_forecast forecast, uint64_t target_ns, bool frequent)
{
    uint64_t limit = tam_max(marking_share(target_ns) / (frequent ? 8 : 1), LEAST_SLICE_NS);
    // Several pauses that are each nearly as long as the one would be are no gain.
    limit = tam_max(limit, target_ns ? 2 * forecast.roots_ns : 0);
    // A pause that runs late is both the longest and in vain, so it is not tried on a guess.
    bool is_guess = frequent && !forecast.work_ns;
    double feared_ns = (double)forecast.pause_ns * (1 + forecast.doubt);
    // A target of 0 asks for concurrent marking, whatever it gains.
    double allowed_ns = (double)(limit + (target_ns ? tam_stalls_time_to_ask(forecast.asked) : 0));
    return !is_guess && feared_ns <= 0.75 * allowed_ns ? limit : 0;
}

uint64_t tam_stalls_final_limit(struct tam_forecast forecast, uint64_t target_ns, unsigned failures)
{
    uint64_t limit = tam_max(tam_stalls_short_ns(target_ns) / 8 * 9,
                             tam_max(forecast.final_pause_ns, forecast.roots_ns) / 4 * 5);
    // Work that only a pause can do may be more than any target allows.
    uint64_t most = tam_max(marking_share(target_ns), limit);
    for (unsigned i = 1; i <= failures && limit < UINT64_MAX / 4; i++)
        limit = i > FAILURES_WITHIN_TARGET ? 2 * limit : tam_min(limit + limit / 2, most);
    return limit;
}

size_t tam_stalls_lead(struct tam_forecast forecast, size_t budget, double bytes_per_ns,
                       size_t helpers)
{
    // Alone, the program marks in slices whenever it allocates, and any lead will do.
    if (!helpers)
        return budget / 4;
    double lead = 1.125 * bytes_per_ns * (double)forecast.work_ns / (double)helpers;
    // Running meanwhile is not free. It makes faults and rescans, and what it makes survive brings
    // the next collection forward. Where that nearly undoes the helpers' work, marking is left to
    // assists. Until it has been measured, the faster the program the worse it is taken to be.
    double surviving_ns = forecast.survival * (double)forecast.work_ns / (double)budget;
    double waste = forecast.extra_ns_per_byte > 0 ? (forecast.extra_ns_per_byte + surviving_ns) *
                                                        bytes_per_ns / (double)helpers
                                                  : lead / (double)budget;
    double most = (double)budget * 7 / 8 * (waste < USUAL_WASTE ? 1 : 2 - waste / USUAL_WASTE);
    if (most * forecast.survival > (double)budget / 4)
        most = (double)budget / 4 / forecast.survival;
    lead = lead < most ? lead : most;
    size_t least = budget / LEAST_LEAD_SHARE;
    return lead > (double)least ? (size_t)lead : least;
}

uint64_t tam_stalls_assist(struct tam_progress progress, uint64_t target_ns)
{
    uint64_t slice = tam_stalls_short_ns(target_ns) / 2;
    if (progress.allocated > progress.runway) {
        // Each sixteenth of the budget that the heap is over lengthens the slices, and past a whole
        // budget allocation waits for the end.
        size_t over = progress.allocated - progress.runway;
        return over > progress.budget ? TAM_UNTIL_THE_END
                                      : slice * (1 + over / tam_max(progress.budget / 16, 1));
    }
    if (progress.is_closing)
        return progress.since_slice_ns >= slice / SLICE_PER_RESPITE ? slice : 0;
    // There is more work than was expected, as long as it is not over.
    double done = (double)progress.work_ns;
    double expected = (double)tam_max(progress.expected_work_ns, progress.work_ns / 16 * 17);
    double due = expected * (double)progress.allocated / (double)tam_max(progress.runway, 1);
    return due > done + LEAST_SLICE_NS ? tam_min((uint64_t)(due - done), slice) : 0;
}

bool tam_stalls_is_huge(size_t request, size_t budget)
{
    return request >= budget / LEAST_LEAD_SHARE;
}

uint64_t tam_stalls_patience(size_t request, size_t spent, size_t budget, uint64_t target_ns)
{
    double huge = (double)tam_max(budget / LEAST_LEAD_SHARE, 1);
    double weight = tam_stalls_is_huge(request, budget) ? 1 : (double)request / huge;
    double lateness = (double)tam_min(tam_saturating_sub(spent, budget), budget) / huge;
    uint64_t ns = (uint64_t)(weight * (1 + lateness) * (double)request * FILLING_NS_PER_BYTE);
    return ns > tam_stalls_short_ns(target_ns) / 2 ? ns : 0;
}

void tam_stalls_note_round(struct tam_convergence *convergence, uint64_t work_ns)
{
    uint64_t least_ns = convergence->least_work_ns ? convergence->least_work_ns : UINT64_MAX;
    convergence->stagnant_rounds += work_ns > least_ns / 4 * 3;
    convergence->least_work_ns = tam_max(tam_min(work_ns, least_ns), 1);
}

uint64_t tam_stalls_time_to_finish(struct tam_convergence convergence, uint64_t expected_ns,
                                   uint64_t target_ns)
{
    if (expected_ns <= tam_stalls_short_ns(target_ns))
        return tam_stalls_short_ns(target_ns);
    uint64_t most_ns = marking_share(target_ns);
    return convergence.stagnant_rounds >= HOPELESS_ROUNDS && expected_ns <= most_ns
               ? tam_min(2 * expected_ns, most_ns)
               : 0;
}
