// The address table, against a plain array.
#include "gc/os/table.h"

#include <criterion/criterion.h>

enum { KEYS = 6000 };

struct item {
    struct tam_entry entry;
    size_t value;
};

static size_t values[KEYS]; // 0 for absent.
static bool settled[KEYS];

static uintptr_t key_of(size_t i)
{
    return 0x10000 + i * 24;
}

static bool keep_odd(void *entry)
{
    return ((struct item *)entry)->value % 2;
}

Test(table, agrees_with_an_array_through_removal_growth_and_settling, .timeout = 60)
{
    struct tam_table table = {.entry_bytes = sizeof(struct item)};
    uint64_t random = 2;
    for (size_t step = 1; step < 300000; step++) {
        size_t i = tam_random(&random) % KEYS;
        struct item *item = tam_table_find(&table, key_of(i));
        cr_assert_eq(item ? item->value : 0, values[i], "step %zu", step);
        if (item && step % 3 == 0) {
            tam_table_remove(&table, item);
            values[i] = 0;
        } else if (item) {
            item->value = values[i] = step;
        } else {
            item = tam_table_add(&table, key_of(i));
            item->value = values[i] = step;
            settled[i] = false;
        }
        if (step % 7001)
            continue;
        bool recent = step % 4;
        if (!recent)
            table.settled = 0;
        tam_table_retain(&table, keep_odd);
        size_t count = 0;
        for (i = 0; i < KEYS; i++) {
            if (values[i] % 2 == 0 && !(recent && settled[i]))
                values[i] = 0;
            settled[i] = true;
            count += values[i] != 0;
        }
        cr_assert_eq(tam_table_count(&table), count);
    }
}
