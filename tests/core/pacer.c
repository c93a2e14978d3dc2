// The pacing policy, driven without a heap.
#include "gc/policy/pacer.h"
#include "gc/policy/generations.h"
#include "gc/policy/stalls.h"

#include <criterion/criterion.h>

#define MS 1000000

static const struct tam_pacer_limits defaults = {
    .divisor = 3, .ceiling = SIZE_MAX, .heap_limit = SIZE_MAX};

static struct tam_pacer after(struct tam_pacer_limits limits, struct tam_pacer_sample sample)
{
    struct tam_pacer pacer = {0};
    tam_pacer_update(&pacer, limits, sample);
    return pacer;
}

static size_t budget_after(struct tam_pacer_sample sample)
{
    return after(defaults, sample).budget;
}

// A program that allocates a byte in a nanosecond, and whose collections cost this much.
static struct tam_pacer_sample timed(size_t scanned, uint64_t cost_ns)
{
    return (struct tam_pacer_sample){.scanned = scanned,
                                     .resident = TAM_GIB,
                                     .allocated = TAM_MIB,
                                     .program_ns = TAM_MIB,
                                     .cost_ns = cost_ns};
}

Test(pacer, the_budget_follows_the_work_of_marking)
{
    cr_assert_eq(budget_after((struct tam_pacer_sample){.scanned = 300 * TAM_MIB}), 200 * TAM_MIB);
    cr_assert_eq(budget_after((struct tam_pacer_sample){.leaf = 300 * TAM_MIB}), 50 * TAM_MIB);
    cr_assert_geq(budget_after((struct tam_pacer_sample){0}), TAM_MIB);
}

Test(pacer, costly_collections_earn_more_and_cheap_ones_less_within_bounds)
{
    struct tam_pacer_sample costly = timed(30 * TAM_MIB, 1000 * MS);
    cr_assert_eq(budget_after(costly), 35 * TAM_MIB);
    costly.is_growing = true;
    cr_assert_eq(budget_after(costly), 25 * TAM_MIB);
    cr_assert_eq(budget_after(timed(30 * TAM_MIB, 1000)), 15 * TAM_MIB);
    cr_assert_lt(budget_after(timed(3000 * TAM_MIB, 100000ULL * MS)), 2200 * TAM_MIB);
}

Test(pacer, floating_garbage_and_useless_holes_do_not_raise_the_goal_until_they_are_large)
{
    struct tam_pacer_sample sample = {
        .scanned = 330 * TAM_MIB, .floating = 30 * TAM_MIB, .unusable = 20 * TAM_MIB};
    cr_assert_float_eq((double)after(defaults, sample).goal, 500.0 * TAM_MIB, TAM_KIB);
    sample.unusable = 900 * TAM_MIB;
    cr_assert_geq(budget_after(sample), 99 * TAM_MIB);
}

Test(pacer, costly_sweeps_earn_a_share_of_the_heap_though_it_holds_no_pointers)
{
    struct tam_pacer_sample sample = timed(0, 100 * MS);
    sample.leaf = 60 * TAM_MIB;
    sample.unusable = 30 * TAM_MIB;
    cr_assert_eq(budget_after(sample), 30 * TAM_MIB);
    sample.cost_ns = 1000;
    cr_assert_eq(budget_after(sample), 3840 * TAM_KIB);
}

Test(pacer, a_small_heap_gets_the_room_that_its_cost_asks_for_but_not_after_one_slow_collection)
{
    struct tam_pacer pacer = {0};
    struct tam_pacer_sample cheap = timed(TAM_KIB, 1000), costly = timed(TAM_KIB, 300 * TAM_KIB);
    tam_pacer_update(&pacer, defaults, cheap);
    tam_pacer_update(&pacer, defaults, costly);
    cr_assert_eq(pacer.budget, TAM_MIB);
    tam_pacer_update(&pacer, defaults, costly);
    cr_assert_eq(pacer.budget, 3000 * TAM_KIB);
    for (int i = 0; i < 3; i++)
        tam_pacer_update(&pacer, defaults, timed(TAM_KIB, 1000 * MS));
    cr_assert_eq(pacer.budget, 7 * TAM_MIB);
    tam_pacer_update(&pacer, defaults, cheap);
    cr_assert_eq(pacer.budget, TAM_MIB);
    cheap.is_growing = true;
    cr_assert_eq(budget_after(cheap), 4 * TAM_MIB);
}

Test(pacer, a_ceiling_squeezes_the_budget_but_not_to_nothing)
{
    struct tam_pacer_limits limits = defaults;
    limits.ceiling = 350 * TAM_MIB;
    cr_assert_eq(after(limits, (struct tam_pacer_sample){.scanned = 300 * TAM_MIB}).budget,
                 50 * TAM_MIB);
    cr_assert_geq(after(limits, (struct tam_pacer_sample){.scanned = 600 * TAM_MIB}).budget,
                  20 * TAM_MIB);
}

Test(pacer, memory_from_an_earlier_peak_is_used_while_that_pays_and_then_let_go)
{
    const struct tam_pacer peak =
        after(defaults, (struct tam_pacer_sample){.scanned = 300 * TAM_MIB});
    struct tam_pacer pacer = peak;
    tam_pacer_update(&pacer, defaults, timed(TAM_MIB, 10000));
    cr_assert_lt(pacer.budget, 8 * TAM_MIB);

    pacer = peak;
    struct tam_pacer_sample sample = timed(30 * TAM_MIB, 100 * MS);
    tam_pacer_update(&pacer, defaults, sample);
    cr_assert(pacer.budget > 460 * TAM_MIB && pacer.budget <= 470 * TAM_MIB);
    sample.allocated = sample.program_ns = 400 * TAM_MIB;
    for (int i = 0; i < 300; i++)
        tam_pacer_update(&pacer, defaults, sample);
    cr_assert_leq(pacer.budget, 35 * TAM_MIB);
}

Test(pacer, holes_between_survivors_are_used_before_another_collection)
{
    struct tam_pacer_sample sample = timed(5 * TAM_MIB, 100 * MS);
    sample.vacant = 400 * TAM_MIB;
    cr_assert_eq(budget_after(sample), 400 * TAM_MIB);
}

Test(pacer, young_collections_do_not_raise_the_goal)
{
    struct tam_pacer pacer = after(defaults, (struct tam_pacer_sample){.scanned = 300 * TAM_MIB});
    struct tam_pacer_sample sample = timed(380 * TAM_MIB, 10 * MS);
    sample.young = true;
    tam_pacer_update(&pacer, defaults, sample);
    cr_assert_eq(pacer.budget, 120 * TAM_MIB);
    cr_assert_eq(pacer.goal, 500 * TAM_MIB);
}

Test(stalls, a_collection_is_one_pause_only_if_that_is_expected_to_fit)
{
    struct tam_forecast forecast = {.pause_ns = 5 * MS};
    uint64_t limit = tam_stalls_first_limit(forecast, 10 * MS, false);
    cr_assert(limit > 5 * MS && limit < 10 * MS);
    cr_assert_eq(tam_stalls_first_limit(forecast, 5 * MS, false), 0);
    cr_assert_eq(tam_stalls_first_limit(forecast, 10 * MS, true), 0);
    cr_assert_eq(tam_stalls_first_limit((struct tam_forecast){0}, 10 * MS, true), 0);
    forecast = (struct tam_forecast){.pause_ns = MS / 2, .work_ns = MS};
    cr_assert_eq(tam_stalls_first_limit(forecast, 10 * MS, true), MS);
}

Test(stalls, roots_that_every_pause_must_read_are_no_reason_for_more_pauses)
{
    struct tam_forecast forecast = {.pause_ns = 22 * MS, .roots_ns = 20 * MS};
    cr_assert_gt(tam_stalls_first_limit(forecast, 10 * MS, false), 22 * MS);
    cr_assert_gt(tam_stalls_final_limit(forecast, 10 * MS, 0), 20 * MS);
    cr_assert_eq(tam_stalls_first_limit(forecast, 0, false), 0);
    forecast.pause_ns = 40 * MS;
    cr_assert_eq(tam_stalls_first_limit(forecast, 10 * MS, false), 0);

    // The stacks may have become shallow since.
    forecast.pause_ns = 22 * MS;
    int collections = 0;
    for (; collections < 1000 && tam_stalls_first_limit(forecast, 10 * MS, false); collections++)
        forecast.roots_ns = tam_stalls_fade(forecast.roots_ns);
    cr_assert(collections >= 10 && collections < 1000, "%d", collections);
}

Test(stalls, a_forecast_that_has_failed_is_not_trusted_again_for_a_long_time)
{
    for (uint64_t ns = 2 * MS; ns <= 5 * MS; ns += MS) {
        struct tam_forecast forecast = {.pause_ns = ns};
        uint64_t limit = tam_stalls_first_limit(forecast, 10 * MS, false);
        cr_assert_neq(limit, 0);
        forecast.doubt = tam_stalls_doubt(forecast, limit);
        int collections = 0;
        for (; collections < 1000 && !tam_stalls_first_limit(forecast, 10 * MS, false);
             collections++)
            forecast.doubt = tam_stalls_doubt(forecast, 0);
        cr_assert(collections >= 10 && collections < 1000, "%d", collections);
    }
    struct tam_forecast small = {.pause_ns = MS};
    small.doubt = tam_stalls_doubt(small, 8 * MS);
    cr_assert_neq(tam_stalls_first_limit(small, 10 * MS, false), 0);
}

Test(stalls, a_concurrent_collection_is_judged_by_how_fast_earlier_pauses_marked)
{
    struct tam_forecast forecast = {0};
    cr_assert_eq(tam_stalls_as_one_pause(forecast, 10 * MS, 1000000), 10 * MS);
    forecast.pause_ns_per_object = tam_stalls_blend(tam_stalls_blend(0, 4), 8);
    cr_assert_eq(tam_stalls_as_one_pause(forecast, 10 * MS, 1000000), 6 * MS);
    cr_assert_eq(tam_stalls_as_one_pause(forecast, 10 * MS, 10), 5 * MS);
    cr_assert_eq(tam_stalls_as_one_pause(forecast, 10 * MS, 9000000), 10 * MS);
}

Test(stalls, final_pauses_stay_within_the_target_at_first_and_then_grow_without_bound)
{
    const struct tam_forecast forecast = {0};
    cr_assert_leq(tam_stalls_final_limit(forecast, 10 * MS, 0), MS);
    cr_assert_lt(tam_stalls_final_limit(forecast, 10 * MS, 6), 10 * MS);
    cr_assert_gt(tam_stalls_final_limit(forecast, 0, 40), 100000ULL * MS);
}

Test(stalls, later_rounds_take_most_of_the_time_but_leave_the_program_some)
{
    struct tam_progress progress = {.runway = TAM_MIB, .budget = TAM_MIB, .since_slice_ns = MS};
    cr_assert_eq(tam_stalls_assist(progress, 10 * MS), 0);
    progress.is_closing = true;
    uint64_t slice = tam_stalls_assist(progress, 10 * MS);
    cr_assert(slice > 0 && slice < MS);
    progress.since_slice_ns = slice / 2;
    cr_assert_eq(tam_stalls_assist(progress, 10 * MS), slice);
    progress.since_slice_ns = slice / 10;
    cr_assert_eq(tam_stalls_assist(progress, 10 * MS), 0);
}

Test(stalls, the_lead_covers_the_helpers_work_unless_running_meanwhile_is_costly)
{
    struct tam_forecast forecast = {.work_ns = 40 * MS};
    size_t lead = tam_stalls_lead(forecast, 100 * TAM_MIB, 1, 1);
    cr_assert(lead > 40 * MS && lead < 50 * MS);
    cr_assert_lt(tam_stalls_lead(forecast, 100 * TAM_MIB, 1, 2), lead);
    forecast.survival = 1;
    cr_assert_eq(tam_stalls_lead(forecast, 100 * TAM_MIB, 1, 1), 25 * TAM_MIB);
    forecast = (struct tam_forecast){.work_ns = 100 * MS, .extra_ns_per_byte = 0.4};
    cr_assert_gt(tam_stalls_lead(forecast, 100 * TAM_MIB, 1, 1), 80 * TAM_MIB);
    forecast.survival = 0.5;
    cr_assert_eq(tam_stalls_lead(forecast, 100 * TAM_MIB, 1, 1), 100 * TAM_MIB / 8);
}

Test(stalls, allocation_helps_only_when_marking_is_behind_and_more_as_the_heap_overshoots)
{
    struct tam_progress progress = {.allocated = 5 * TAM_MIB,
                                    .runway = 10 * TAM_MIB,
                                    .budget = 64 * TAM_MIB,
                                    .work_ns = 30 * MS,
                                    .expected_work_ns = 50 * MS};
    cr_assert_eq(tam_stalls_assist(progress, 10 * MS), 0);
    progress.work_ns = 10 * MS;
    cr_assert_eq(tam_stalls_assist(progress, 10 * MS), MS / 4);
    progress.allocated = 20 * TAM_MIB;
    cr_assert_gt(tam_stalls_assist(progress, 10 * MS), MS / 2);
    progress.allocated = 80 * TAM_MIB;
    cr_assert_gt(tam_stalls_assist(progress, 10 * MS), 100000ULL * MS);
}

Test(stalls, only_a_request_for_much_of_the_budget_helps_for_long_and_longer_past_the_budget)
{
    cr_assert_eq(tam_stalls_patience(TAM_MIB, 0, 100 * TAM_MIB, 10 * MS), 0);
    cr_assert_lt(tam_stalls_patience(8 * TAM_MIB, TAM_GIB, TAM_GIB, 10 * MS), MS / 2);
    cr_assert_eq(tam_stalls_patience(20000000, 0, 0, 10 * MS), 10 * MS);
    cr_assert_eq(tam_stalls_patience(20000000, 80 * TAM_MIB, 80 * TAM_MIB, 10 * MS), 10 * MS);
    cr_assert_eq(tam_stalls_patience(20000000, 100 * TAM_MIB, 80 * TAM_MIB, 10 * MS), 30 * MS);
}

Test(stalls, a_longer_last_pause_is_taken_once_rounds_stop_shrinking_but_only_within_the_target)
{
    struct tam_convergence rounds = {0};
    cr_assert_gt(tam_stalls_time_to_finish(rounds, MS / 4, 10 * MS), MS / 4);
    for (uint64_t work_ns = 1000 * MS; work_ns > 2 * MS; work_ns /= 2)
        tam_stalls_note_round(&rounds, work_ns);
    tam_stalls_note_round(&rounds, 3 * MS);
    cr_assert_eq(tam_stalls_time_to_finish(rounds, 2 * MS, 10 * MS), 0);
    tam_stalls_note_round(&rounds, 3 * MS);
    cr_assert_eq(tam_stalls_time_to_finish(rounds, 2 * MS, 10 * MS), 4 * MS);
    cr_assert_lt(tam_stalls_time_to_finish(rounds, 7 * MS, 10 * MS), 10 * MS);
    cr_assert_eq(tam_stalls_time_to_finish(rounds, 11 * MS, 10 * MS), 0);
}

// Returns how many of 200 collections are young, in a steady program.
static int count_young(struct tam_generation_sample full, uint64_t young_ns)
{
    struct tam_generations state = {0};
    struct tam_generation_sample young = full;
    young.young = true;
    young.cost_ns = young_ns;
    int count = 0;
    enum tam_next_sort next = TAM_NEXT_FULL;
    for (int i = 0; i < 200; i++) {
        count += next == TAM_NEXT_YOUNG;
        full.prepared = next == TAM_NEXT_PREPARED_FULL;
        next = tam_generations_choose(&state, next == TAM_NEXT_YOUNG ? young : full);
    }
    return count;
}

static const struct tam_generation_sample steady = {.cost_ns = 20 * MS,
                                                    .allocated = 50 * TAM_MIB,
                                                    .scanned = 75 * TAM_MIB,
                                                    .old = 75 * TAM_MIB,
                                                    .room = 50 * TAM_MIB};

Test(generations, are_used_while_they_pay_with_a_full_collection_now_and_then)
{
    cr_assert_gt(count_young(steady, 2 * MS), 180);
    cr_assert_leq(count_young(steady, 2 * MS), 200 - 200 / (TAM_LONGEST_YOUNG_SERIES + 1));
}

Test(generations, are_tried_ever_more_rarely_if_they_do_not)
{
    cr_assert_gt(count_young(steady, 30 * MS), 3);
    cr_assert_lt(count_young(steady, 30 * MS), 10);
}

Test(generations, end_when_most_new_objects_survive_however_cheaply)
{
    struct tam_generations state = {0};
    struct tam_generation_sample young = steady;
    young.young = true;
    young.cost_ns = 1;
    struct tam_generation_sample prepared = steady;
    prepared.prepared = true;
    cr_assert_eq(tam_generations_choose(&state, steady), TAM_NEXT_PREPARED_FULL);
    cr_assert_eq(tam_generations_choose(&state, prepared), TAM_NEXT_YOUNG);
    cr_assert_eq(tam_generations_choose(&state, young), TAM_NEXT_YOUNG);
    young.growth = young.allocated;
    cr_assert_neq(tam_generations_choose(&state, young), TAM_NEXT_YOUNG);
}

Test(generations, are_not_tried_where_they_cannot_pay)
{
    struct tam_generation_sample cheap = steady, growing = steady, exposed = steady;
    struct tam_generation_sample tiny = steady, dear = steady;
    cheap.cost_ns = MS / 10;
    growing.growth = growing.allocated;
    exposed.exposed = exposed.scanned;
    dear.tracking_ns = dear.cost_ns;
    tiny.scanned = tiny.old = TAM_KIB;
    cr_assert_eq(count_young(cheap, 1), 0);
    cr_assert_eq(count_young(tiny, 1), 0);
    cr_assert_eq(count_young(dear, 1), 0);
    cr_assert_eq(count_young(growing, 1), 0);
    cr_assert_eq(count_young(exposed, 1), 0);
}
