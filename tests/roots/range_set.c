// The ordered set of ranges, against a plain array.
#include "roots/modules/range_set.h"

#include <criterion/criterion.h>

#include <stdlib.h>

enum { STARTS = 500 };

static void compare(const struct tam_range_set *set, const uintptr_t *ends)
{
    const struct tam_range *below = NULL;
    const struct tam_range *next = set->first;
    for (uintptr_t begin = 0; begin < STARTS; begin++) {
        if (tam_range_below(set, begin) != below || tam_range_from(set, begin) != next)
            cr_assert_fail("a search for %zu disagrees with the list", (size_t)begin);
        if (!ends[begin])
            continue;
        if (!next || next->begin != begin || next->end != ends[begin])
            cr_assert_fail("the range at %zu is wrong", (size_t)begin);
        below = next;
        next = next->next;
    }
    cr_assert_null(next);
}

Test(range_set, agrees_with_an_array_through_random_changes)
{
    struct tam_range_set set = {0};
    uintptr_t ends[STARTS] = {0};
    unsigned seed = 1;
    for (int step = 0; step < 20000; step++) {
        uintptr_t begin = rand_r(&seed) % STARTS;
        if (ends[begin] && rand_r(&seed) % 2) {
            tam_range_erase(&set, tam_range_from(&set, begin));
            ends[begin] = 0;
        } else {
            uintptr_t end = begin + 1 + rand_r(&seed) % 50;
            tam_range_insert(&set, begin, end);
            ends[begin] = tam_max(ends[begin], end);
        }
        if (step % 100 == 0)
            compare(&set, ends);
    }
    tam_range_clear(&set);
    compare(&set, (uintptr_t[STARTS]){0});
}
