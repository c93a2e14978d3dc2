// Links, ephemerons and finalizers during a collection.
#include "scene.h"

TestSuite(weak, .init = start_incremental_mode, .timeout = 200);

static void *read_links(void *holder)
{
    for (size_t i = 0; i < HELD; i++) {
        CHECK(scene_batch->link[i], "a link was cleared before marking had ended");
        put((slot *)holder + i, GC_REVEAL_POINTER(scene_batch->link[i]));
    }
    return NULL;
}

static void revive(slot *holder, slot *source)
{
    (void)source;
    GC_call_with_alloc_lock(read_links, (void *)holder);
}

Test(weak, a_link_that_is_read_under_the_lock_revives_its_object)
{
    play((struct scene){.act = revive, .is_weak = true});
    cr_assert_geq(batch_dead(scene_batch), HELD * 9 / 10, "links that nobody read were left");
}

// The holder is the key.
static slot *new_ephemerons(void)
{
    slot *holder = GC_malloc(HELD_BYTES);
    for (size_t i = 0; i < HELD; i++)
        put(&holder[i], tamis_ephemeron_new((void *)holder, NULL));
    return holder;
}

static void set_values(slot *holder, slot *source)
{
    for (size_t i = 0; i < HELD; i++) {
        if (i % 2)
            tamis_ephemeron_set_value(holder[i], source[i]);
        else
            put(&holder[i], tamis_ephemeron_new((void *)holder, source[i]));
    }
}

static slot *get_values(slot *holder)
{
    for (size_t i = 0; i < HELD; i++)
        put(&holder[i], tamis_ephemeron_value(holder[i]));
    return holder;
}

Test(weak, pointers_move_to_old_and_new_ephemerons)
{
    play((struct scene){.prepare = new_ephemerons, .act = set_values, .find = get_values});
}

static void must_not_run(void *object, void *data)
{
    (void)data;
    fail("the live object %p was finalized", object);
}

static void register_with_data(slot *holder, slot *source)
{
    GC_register_finalizer((void *)holder, must_not_run, (void *)new_copy(source), NULL, NULL);
}

static slot *take_data_back(slot *holder)
{
    void *data = NULL;
    GC_register_finalizer((void *)holder, NULL, NULL, NULL, &data);
    return data;
}

Test(weak, pointers_move_to_the_data_of_a_finalizer)
{
    play((struct scene){.act = register_with_data, .find = take_data_back});
}

static slot revived[HELD];

static void keep_referent(void *object, void *index)
{
    revived[(size_t)index] = *(void **)object;
}

// Each member hangs from a finalizable object that is garbage at once.
static void bequeath(slot *holder, slot *source)
{
    (void)holder;
    for (size_t i = 0; i < HELD; i++) {
        slot *heir = GC_malloc(sizeof *heir);
        *heir = source[i];
        GC_register_finalizer((void *)heir, keep_referent, (void *)i, NULL, NULL);
    }
}

Test(weak, a_finalizer_registered_meanwhile_finds_what_its_object_points_to)
{
    add_ballast();
    scene_batch = batch_new("bequest", HELD);
    slot *source = GC_malloc(HELD_BYTES);
    for (size_t i = 0; i < HELD; i++)
        put(&source[i], batch_object(scene_batch, i));
    start_cycle();
    bequeath(NULL, source);
    drop(source, HELD);
    run_cycle();
    churn();
    size_t count = 0;
    for (size_t i = 0; i < HELD; i++) {
        count += revived[i] != NULL;
        cr_assert(!revived[i] || *(uint64_t *)revived[i] == canary(scene_batch, i, 0));
    }
    cr_assert_geq(count, HELD * 9 / 10);
}
