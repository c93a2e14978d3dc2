// The pacing policy, driven without a heap.
#include "gc/policy/pacer.h"
#include "gc/policy/generations.h"

#include <criterion/criterion.h>

#define MS 1000000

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
