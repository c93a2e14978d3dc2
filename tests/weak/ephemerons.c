// Ephemerons.
#include "tests/api/cycles.h"

#include <gc/gc_mark.h>
#include <tamis.h>

TestSuite(ephemerons, .timeout = 60);

static slot keys[COUNT], entries[COUNT], values[COUNT];

static size_t broken(slot *ephemerons, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        void *key = tamis_ephemeron_key(ephemerons[i]);
        CHECK(key || !tamis_ephemeron_value(ephemerons[i]), "a value outlived its key");
        total += !key;
    }
    return total;
}

OUTLINE void check_values(const struct batch *b)
{
    FILL(values, tamis_ephemeron_value(entries[i]));
    check_held(b, values);
    drop(values, COUNT);
}

OUTLINE struct batch *new_entries(void)
{
    struct batch *b = batch_new("values", COUNT);
    FILL(keys, i % 2 ? GC_malloc_atomic(16) : GC_malloc(i % 20 ? 16 : 20000));
    FILL(entries, tamis_ephemeron_new(keys[i], batch_object(b, i)));
    return b;
}

Test(ephemerons, a_value_lives_as_long_as_its_key)
{
    struct batch *b = new_entries();
    many_cycles();
    check_values(b);
    for (size_t i = 0; i < COUNT; i++)
        cr_assert_eq(tamis_ephemeron_key(entries[i]), keys[i]);
    drop(keys, COUNT);
    EVENTUALLY(broken(entries, COUNT) >= MOST && batch_dead(b) >= MOST);
}

Test(ephemerons, a_value_does_not_outlive_its_ephemeron)
{
    struct batch *b = new_entries();
    cycle();
    drop(entries, COUNT);
    EVENTUALLY(batch_dead(b) >= MOST);
}

OUTLINE void *pointing_to(void *target)
{
    void **object = GC_malloc(sizeof *object);
    *object = target;
    return object;
}

Test(ephemerons, a_value_that_points_to_its_key_does_not_keep_it)
{
    FILL(keys, GC_malloc(16));
    FILL(entries, tamis_ephemeron_new(keys[i], pointing_to(keys[i])));
    many_cycles();
    cr_assert_eq(broken(entries, COUNT), 0);
    drop(keys, COUNT);
    EVENTUALLY(broken(entries, COUNT) >= MOST);
}

Test(ephemerons, an_old_one_keeps_a_new_value_and_lets_the_last_go)
{
    struct batch *first = new_entries(), *second = batch_new("second values", COUNT);
    GC_gcollect();
    for (size_t i = 0; i < COUNT; i++)
        tamis_ephemeron_set_value(entries[i], batch_object(second, i));
    many_cycles();
    check_values(second);
    cr_assert_geq(batch_dead(first), MOST);

    drop(keys, COUNT);
    EVENTUALLY(broken(entries, COUNT) >= MOST);
    for (size_t i = 0; i < COUNT; i++)
        tamis_ephemeron_set_value(entries[i], first);
    cr_assert_geq(broken(entries, COUNT), MOST);
}

Test(ephemerons, a_key_outside_the_heap_never_dies)
{
    struct batch *b = batch_new("values", COUNT);
    FILL(entries, tamis_ephemeron_new(b, batch_object(b, i)));
    many_cycles();
    check_values(b);
}

Test(ephemerons, many_may_share_a_key_that_only_another_value_holds)
{
    struct batch *b = batch_new("values", COUNT);
    keys[0] = GC_malloc(16);
    keys[1] = pointing_to(GC_malloc(16));
    FILL(entries, tamis_ephemeron_new(*(void **)keys[1], batch_object(b, i)));
    keys[1] = tamis_ephemeron_new(keys[0], keys[1]);
    many_cycles();
    check_values(b);
}

static size_t finalized;

static void check_broken(void *key, void *entry)
{
    (void)key;
    CHECK(!tamis_ephemeron_key(entry), "a finalizer ran before its object's entry was cleared");
    finalized++;
}

Test(ephemerons, an_entry_is_cleared_before_its_key_is_finalized)
{
    new_entries();
    for (size_t i = 0; i < COUNT; i++)
        GC_register_finalizer(keys[i], check_broken, entries[i], NULL, NULL);
    drop(keys, COUNT);
    EVENTUALLY(finalized >= MOST);
}

static void revive_entry(void *holder, void *index)
{
    entries[(size_t)index] = *(void **)holder;
    finalized++;
}

Test(ephemerons, one_that_a_finalizer_revives_still_has_its_value)
{
    FILL(keys, GC_malloc(16));
    for (size_t i = 0; i < COUNT; i++) {
        void *entry = tamis_ephemeron_new(keys[i], pointing_to(pointing_to(keys[i])));
        GC_register_finalizer_no_order(pointing_to(entry), revive_entry, (void *)i, NULL, NULL);
    }
    many_cycles();
    cr_assert_geq(finalized, MOST);
    for (size_t i = 0; i < COUNT; i++)
        cr_assert(!entries[i] || **(void ***)tamis_ephemeron_value(entries[i]) == keys[i]);
}

Test(ephemerons, one_that_is_freed_by_hand_is_forgotten)
{
    new_entries();
    for (size_t i = 0; i < COUNT; i++) {
        GC_free(entries[i]);
        entries[i] = memset(GC_malloc_atomic(16), 0, 16);
        ((void **)entries[i])[0] = GC_malloc(16);
    }
    many_cycles();
    for (size_t i = 0; i < COUNT; i++)
        cr_assert_not_null(((void **)entries[i])[0]);
}

// One pass over the table for each link would not end before the timeout.
enum { LONG = 500000 };

// Each value is the next one's key. keys[0] holds the first.
OUTLINE slot *new_chain(size_t (*place)(size_t))
{
    slot *chain = GC_malloc(LONG * sizeof *chain), *nodes = GC_malloc((LONG + 1) * sizeof *nodes);
    for (size_t i = 0; i <= LONG; i++)
        nodes[i] = GC_malloc(8);
    for (size_t i = 0; i < LONG; i++)
        chain[place(i)] = tamis_ephemeron_new(nodes[place(i)], nodes[place(i) + 1]);
    keys[0] = nodes[0];
    drop(nodes, LONG + 1);
    return chain;
}

static void check_chain(size_t (*place)(size_t))
{
    slot *chain = new_chain(place);
    cycle();
    collect();
    cr_assert_eq(broken(chain, LONG), 0);
    keys[0] = tamis_ephemeron_key(chain[LONG / 2]);
    collect();
    cr_assert_eq(broken(chain + LONG / 2, LONG / 2), 0);
    cr_assert_gt(broken(chain, LONG / 2), LONG / 4);
}

static size_t forwards(size_t i)
{
    return i;
}

static size_t backwards(size_t i)
{
    return LONG - 1 - i;
}

static size_t scattered(size_t i)
{
    return i * 7919 % LONG;
}

Test(ephemerons, a_long_chain_made_forwards)
{
    check_chain(forwards);
}

Test(ephemerons, a_long_chain_made_backwards)
{
    check_chain(backwards);
}

Test(ephemerons, a_long_chain_made_in_no_order)
{
    check_chain(scattered);
}

Test(ephemerons, a_long_chain_in_which_each_value_is_the_next_ephemeron)
{
    keys[0] = GC_malloc(16);
    for (size_t i = 0; i < LONG; i++)
        entries[0] = tamis_ephemeron_new(keys[0], entries[0]);
    cycle();
    collect();
    size_t length = 0;
    for (void *entry = entries[0]; entry; entry = tamis_ephemeron_value(entry))
        length += tamis_ephemeron_key(entry) == keys[0];
    cr_assert_eq(length, LONG);
}

static struct GC_ms_entry *set_mark_of_hidden(GC_word *object, struct GC_ms_entry *top,
                                              struct GC_ms_entry *limit, GC_word environment)
{
    (void)limit, (void)environment;
    if (*object)
        GC_set_mark_bit(GC_REVEAL_POINTER(*object));
    return top;
}

// The procedure is reached only through another ephemeron, so the key is being waited for by then.
OUTLINE void hide_key_behind_ephemeron(int kind, size_t i, void *value)
{
    void *key = GC_malloc_atomic(16);
    entries[i] = tamis_ephemeron_new(key, value);
    GC_word *holder = GC_generic_malloc(16, kind);
    *holder = GC_HIDE_POINTER(key);
    keys[i] = tamis_ephemeron_new("immortal", holder);
    GC_reachable_here(key);
}

Test(ephemerons, a_key_that_a_mark_procedure_only_marks_keeps_its_value)
{
    GC_word descriptor = GC_MAKE_PROC(GC_new_proc(set_mark_of_hidden), 0);
    int kind = (int)GC_new_kind(GC_new_free_list(), descriptor, 0, 1);
    struct batch *b = batch_new("values", COUNT);
    for (size_t i = 0; i < COUNT; i++)
        hide_key_behind_ephemeron(kind, i, batch_object(b, i));
    collect();
    check_values(b);
    drop(keys, COUNT);
    check_reclaimed(b);
}
