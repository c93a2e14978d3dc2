// The search for holes and the culling of a page, with this processor's instructions, against the
// layout that it is given.
#include "gc/heap/holes.h"
#include "gc/heap/classes.h"
#include "gc/heap/cull_loop.h"
#include "gc/heap/space.h"
#include "gc/heap/state.h"

#include <criterion/criterion.h>
#include <gc.h>
#include <string.h>

enum { GRANULES = 16 * TAM_PAGE_GRANULES };

// Writes the states of cells with gaps between them, from `at` on. Returns the number of holes.
static size_t lay_out(struct tam_hole *holes, size_t first, size_t at, uint64_t *random)
{
    const size_t classes =
        tam_min(1 + tam_random(random) % 4 * (tam_random(random) % 24), TAM_CLASSES - 1);
    const size_t least_gap = tam_random(random) % 2;
    const size_t gaps = (size_t)1 << tam_random(random) % 9;
    size_t count = 0;
    memset(tam_space.states + first, TAM_STATE_FREE, GRANULES);
    for (size_t granule = 0; granule < GRANULES; granule++)
        *tam_class_at(first + granule) = (uint8_t)tam_random(random);
    for (;;) {
        unsigned size_class = 1 + tam_random(random) % classes;
        size_t start = tam_min(at + least_gap + tam_random(random) % gaps, GRANULES);
        if (start > at)
            holes[count++] = (struct tam_hole){at, start};
        if (start == GRANULES)
            return count;
        tam_space.states[first + start] =
            (tam_random(random) & ~TAM_LENGTH_MASK) | tam_length_for(size_class);
        if (size_class >= TAM_LENGTH_LONG)
            *tam_class_at(first + start) = size_class;
        at = start + tam_class_granules[size_class];
    }
}

// The tables for the inside of a large object are unused.
static size_t first_spare_granule(void)
{
    GC_disable();
    return tam_granule_of(GC_malloc_atomic(1 << 20)) + TAM_PAGE_GRANULES;
}

Test(holes, are_exactly_the_gaps_between_cells, .timeout = 60)
{
    const size_t first = first_spare_granule();
    uint64_t random = 1;
    for (int round = 0; round < 2000; round++) {
        static struct tam_hole expected[GRANULES], found[GRANULES + TAM_MOST_HOLES];
        struct tam_hole_search search = {.free_from = tam_random(&random) % 100,
                                         .granules = GRANULES};
        size_t count = lay_out(expected, first, search.free_from, &random);
        size_t listed = 0;
        while (search.listed < GRANULES)
            listed += tam_holes_list(found + listed, &search, first);
        cr_assert_eq(listed, count, "round %d", round);
        cr_assert_eq(memcmp(found, expected, count * sizeof *found), 0, "round %d", round);
    }
}

static void check_culling(size_t page, bool is_portable)
{
    const size_t first = page * TAM_PAGE_GRANULES;
    uint8_t states[TAM_PAGE_GRANULES] = {0};
    struct tam_remains expected = {0};
    for (size_t i = 0; i < TAM_PAGE_GRANULES; i++) {
        if (!(tam_space.states[first + i] & tam_space.colour))
            continue;
        states[i] = tam_space.states[first + i];
        expected.starts++;
        expected.live += tam_cell_granules(first + i, states[i]);
        expected.end = i + tam_cell_granules(first + i, states[i]);
        expected.has_binned |= !tam_state_is_object(states[i]);
    }
    struct tam_remains found = is_portable ? tam_cull_loop(page, true) : tam_cull(page);
    cr_assert_eq(memcmp(tam_space.states + first, states, sizeof states), 0);
    cr_assert(found.live == expected.live && found.starts == expected.starts &&
              found.has_binned == expected.has_binned);
    cr_assert_eq(tam_max(found.end, TAM_PAGE_GRANULES), tam_max(expected.end, TAM_PAGE_GRANULES));
}

Test(culling, leaves_and_counts_exactly_the_marked_cells, .timeout = 60)
{
    const size_t first = first_spare_granule();
    uint64_t random = 1;
    for (int round = 0; round < 1000; round++) {
        static struct tam_hole holes[GRANULES];
        lay_out(holes, first, tam_random(&random) % 100, &random);
        tam_space.colour ^= TAM_UNCOLLECTABLE;
        for (size_t at = first; at < first + GRANULES; at += TAM_PAGE_GRANULES)
            check_culling(at / TAM_PAGE_GRANULES, round % 3 == 0);
    }
}
