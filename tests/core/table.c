// The address table, against a plain array. A small one is rebuilt at once, a large one by degrees.
#include "gc/os/table.h"
#include "tests/support/check.h"

#include <criterion/criterion.h>
#include <string.h>

enum { KEYS = 100000 };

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

static bool is_odd(void *entry)
{
    return ((struct item *)entry)->value % 2;
}

static bool is_sure(void *entry)
{
    return ((struct item *)entry)->value % 5 == 0;
}

static struct tam_table table = {.entry_bytes = sizeof(struct item)};
static uint64_t seed = 2;

static struct item *find(size_t i)
{
    struct item *item = tam_table_find(&table, key_of(i));
    CHECK((item ? item->value : 0) == values[i], "key %zu has the wrong value", i);
    if (item && tam_table_is_settled(&table, item))
        CHECK(settled[i] || is_sure(item), "key %zu was settled for no reason", i);
    else if (item)
        CHECK(!settled[i], "key %zu was unsettled", i);
    return item;
}

static void change_one(size_t keys, size_t step, bool shrinking)
{
    size_t i = tam_random(&seed) % keys;
    size_t other = tam_random(&seed) % keys;
    struct item *item = find(i);
    if (!item) {
        if (shrinking && step % 8)
            return;
        item = tam_table_add(&table, key_of(i));
        item->value = values[i] = step;
        settled[i] = false;
    } else if (shrinking || step % 3 == 0) {
        tam_table_remove(&table, item);
        values[i] = 0;
    } else if (step % 3 == 1) {
        CHECK(tam_table_renew(&table, item), "no memory");
        settled[i] = false;
    } else if (!find(other)) {
        tam_table_rekey(&table, item, key_of(other));
        values[other] = values[i];
        settled[other] = settled[i];
        values[i] = 0;
    }
}

static void retain(size_t keys, bool all)
{
    if (all) {
        table.settled = 0;
        memset(settled, 0, sizeof settled);
    }
    size_t count = 0;
    for (size_t i = 0; i < keys; i++) {
        struct item *item = find(i);
        if (item && !is_odd(item) && !tam_table_is_settled(&table, item))
            values[i] = 0;
        settled[i] = true;
        count += values[i] != 0;
    }
    tam_table_retain(&table, is_odd);
    cr_assert_eq(tam_table_count(&table), count);
}

static void run(size_t keys, size_t steps, size_t steps_per_retain)
{
    for (size_t step = 1; step < steps; step++) {
        change_one(keys, step, step / (3 * keys) % 3 == 2);
        if (step % 1009 == 0)
            tam_table_presettle(&table, tam_random(&seed) % 1000, is_sure);
        if (step % steps_per_retain == 0)
            retain(keys, step % 4 == 0);
        CHECK(table.length < 4 * keys, "the gaps are never closed");
    }
}

TestSuite(table, .timeout = 120);

Test(table, agrees_with_an_array_while_small)
{
    run(3000, 300000, 7001);
}

Test(table, agrees_with_an_array_while_large)
{
    run(KEYS, 3000000, 170003);
}

Test(table, agrees_with_an_array_when_settled_in_mid_upkeep)
{
    run(KEYS / 4, 2000000, 9001);
}

Test(table, presettling_leaves_exactly_the_unsure_entries)
{
    for (size_t i = 0; i < KEYS; i++)
        ((struct item *)tam_table_add(&table, key_of(i)))->value = values[i] = i + 1;
    for (int pass = 0; pass < 3; pass++) {
        tam_table_presettle(&table, tam_table_unsettled(&table), is_sure);
        for (size_t i = 0; i < KEYS; i++)
            CHECK(tam_table_is_settled(&table, find(i)) == is_sure(find(i)), "key %zu", i);
    }
    cr_assert_eq(tam_table_count(&table), KEYS);
}

Test(table, is_worth_presettling_only_while_many_entries_are_sure)
{
    for (size_t i = 0; i < KEYS; i++)
        ((struct item *)tam_table_add(&table, key_of(i)))->value = i + 1;
    cr_assert(tam_table_is_worth_presettling(&table, is_odd), "every other entry is sure");
    tam_table_presettle(&table, tam_table_unsettled(&table), is_odd);
    cr_assert(!tam_table_is_worth_presettling(&table, is_odd), "no sure entry is left");
}
