// The pacing policy, driven without a heap.
#include "gc/policy/pacer.h"
#include "gc/policy/generations.h"

#include <criterion/criterion.h>

#define MS 1000000

static const struct tam_pacer_limits defaults = {.divisor = 3, .ceiling = SIZE_MAX};

static struct tam_pacer after_full(struct tam_pacer_limits limits, size_t scanned, size_t leaf)
{
    struct tam_pacer pacer = {0};
    for (int i = 0; i < 2; i++)
        tam_pacer_update(&pacer, limits,
                         (struct tam_pacer_sample){.scanned = scanned, .leaf = leaf});
    return pacer;
}

Test(pacer, the_budget_follows_the_work_of_marking)
{
    cr_assert_eq(after_full(defaults, 300 * TAM_MIB, 0).budget, 175 * TAM_MIB);
    cr_assert_eq(after_full(defaults, 0, 300 * TAM_MIB).budget, 50 * TAM_MIB);
    cr_assert_geq(after_full(defaults, 0, 0).budget, TAM_MIB);
}

Test(pacer, a_spike_earns_its_whole_budget_only_if_it_lasts)
{
    struct tam_pacer pacer = after_full(defaults, 300 * TAM_MIB, 0);
    struct tam_pacer_sample spike = {.scanned = 360 * TAM_MIB};
    tam_pacer_update(&pacer, defaults, spike);
    cr_assert_eq(pacer.budget, 175 * TAM_MIB);
    tam_pacer_update(&pacer, defaults, spike);
    cr_assert_eq(pacer.budget, 210 * TAM_MIB);
}

Test(pacer, a_ceiling_squeezes_the_budget_but_not_to_nothing)
{
    struct tam_pacer_limits limits = defaults;
    limits.ceiling = 350 * TAM_MIB;
    cr_assert_eq(after_full(limits, 300 * TAM_MIB, 0).budget, 50 * TAM_MIB);
    cr_assert_geq(after_full(limits, 600 * TAM_MIB, 0).budget, 20 * TAM_MIB);
}

Test(pacer, memory_from_an_earlier_peak_is_used_and_then_let_go)
{
    struct tam_pacer pacer = after_full(defaults, 300 * TAM_MIB, 0);
    struct tam_pacer_sample small = {.scanned = TAM_MIB, .resident = 475 * TAM_MIB};
    tam_pacer_update(&pacer, defaults, small);
    pacer.spent = 400 * TAM_MIB;
    cr_assert_not(tam_pacer_is_due(&pacer, 0, 401 * TAM_MIB));
    cr_assert(tam_pacer_is_due(&pacer, 0, 501 * TAM_MIB));
    for (int i = 0; i < 100; i++)
        tam_pacer_update(&pacer, defaults, small);
    cr_assert_leq(pacer.retained, 8 * TAM_MIB);
}

Test(pacer, young_collections_do_not_raise_the_target)
{
    struct tam_pacer pacer = after_full(defaults, 300 * TAM_MIB, 0);
    tam_pacer_update(&pacer, defaults,
                     (struct tam_pacer_sample){.young = true, .scanned = 380 * TAM_MIB});
    cr_assert_eq(pacer.budget, 95 * TAM_MIB);
    cr_assert_eq(pacer.retained, 475 * TAM_MIB);
}

// Returns how many of 200 collections are young, in a steady program.
static int count_young(struct tam_generation_sample full, uint64_t young_ns)
{
    struct tam_generations state = {0};
    struct tam_generation_sample young = full;
    young.young = true;
    young.cost_ns = young_ns;
    int count = 0;
    bool next = false;
    for (int i = 0; i < 200; i++) {
        count += next;
        next = tam_generations_want_young(&state, next ? young : full);
    }
    return count;
}

static const struct tam_generation_sample steady = {
    .cost_ns = 20 * MS, .allocated = 50 * TAM_MIB, .scanned = 75 * TAM_MIB, .room = 50 * TAM_MIB};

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
    cr_assert(tam_generations_want_young(&state, steady));
    cr_assert(tam_generations_want_young(&state, young));
    young.growth = young.allocated;
    cr_assert_not(tam_generations_want_young(&state, young));
}

Test(generations, are_not_tried_where_they_cannot_pay)
{
    struct tam_generation_sample cheap = steady, growing = steady, exposed = steady;
    cheap.cost_ns = MS / 10;
    growing.growth = growing.allocated;
    exposed.exposed = exposed.scanned;
    cr_assert_eq(count_young(cheap, 1), 0);
    cr_assert_eq(count_young(growing, 1), 0);
    cr_assert_eq(count_young(exposed, 1), 0);
}
