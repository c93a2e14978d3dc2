// The search for holes, with this processor's instructions, against the layout that it is given.
#include "gc/heap/holes.h"
#include "gc/heap/classes.h"
#include "gc/heap/space.h"
#include "gc/heap/state.h"

#include <criterion/criterion.h>
#include <gc.h>
#include <string.h>

enum { GRANULES = 16 * TAM_PAGE_GRANULES };

// Writes the states of cells with gaps between them, from `at` on. Returns the number of holes.
static size_t lay_out(struct tam_hole *holes, size_t first, size_t at, uint64_t *random)
{
    const size_t classes = 1 + tam_random(random) % 4 * (tam_random(random) % 12);
    const size_t least_gap = tam_random(random) % 2;
    const size_t gaps = (size_t)1 << tam_random(random) % 9;
    size_t count = 0;
    memset(tam_space.states + first, TAM_STATE_FREE, GRANULES);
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

Test(holes, are_exactly_the_gaps_between_cells, .timeout = 60)
{
    GC_disable();
    // The tables for the inside of a large object are unused.
    const size_t first = tam_granule_of(GC_malloc_atomic(1 << 20)) + TAM_PAGE_GRANULES;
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
