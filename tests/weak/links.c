// Short and long disappearing links.
#include "tests/api/cycles.h"

TestSuite(links, .timeout = 60);

static const struct calls {
    int (*add)(void **link, const void *target);
    int (*move)(void **link, void **new_link);
    int (*remove)(void **link);
} sorts[] = {
    {GC_general_register_disappearing_link, GC_move_disappearing_link,
     GC_unregister_disappearing_link},
    {GC_register_long_link, GC_move_long_link, GC_unregister_long_link},
};

#define FOR_EACH_SORT(sort) for (const struct calls *(sort) = sorts; (sort) < sorts + 2; (sort)++)

static slot targets[COUNT], holders[COUNT];

// Any value will do for a link.
#define SET ((void *)1)

static void **new_links(void)
{
    void **links = malloc(COUNT * sizeof *links);
    FILL(links, SET);
    return links;
}

static size_t cleared(void *const *links)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT; i++)
        count += !links[i];
    return count;
}

OUTLINE void **link_to_new_targets(const struct calls *sort)
{
    void **links = new_links();
    FILL(targets, GC_malloc(i % 30 ? 24 : 20000));
    for (size_t i = 0; i < COUNT; i++)
        cr_assert_eq(sort->add(&links[i], targets[i]), GC_SUCCESS);
    return links;
}

Test(links, are_cleared_and_forgotten_when_the_target_dies)
{
    FOR_EACH_SORT (sort) {
        void **links = link_to_new_targets(sort);
        many_cycles();
        cr_assert_eq(cleared(links), 0);
        drop(targets, COUNT);
        EVENTUALLY(cleared(links) >= MOST);
        for (size_t i = 0; i < COUNT; i++)
            cr_assert_eq(sort->remove(&links[i]), links[i] != NULL);
    }
}

Test(links, to_a_new_target_are_cleared_by_the_next_collection)
{
    FOR_EACH_SORT (sort) {
        GC_gcollect();
        void **links = link_to_new_targets(sort);
        drop(targets, COUNT);
        cycle();
        cr_assert_geq(cleared(links), MOST);
    }
}

Test(links, registering_again_changes_the_target)
{
    FOR_EACH_SORT (sort) {
        void **links = link_to_new_targets(sort);
        GC_gcollect();
        for (size_t i = 0; i < COUNT; i++)
            cr_assert_eq(sort->add(&links[i], GC_malloc(24)), GC_DUPLICATE);
        cycle();
        cr_assert_geq(cleared(links), MOST);
    }
}

Test(links, one_that_is_moved_or_removed_is_not_written)
{
    FOR_EACH_SORT (sort) {
        void **links = link_to_new_targets(sort), **moved = new_links();
        cycle();
        cr_assert_eq(sort->move(&links[0], &links[1]), GC_DUPLICATE);
        cr_assert_eq(sort->move(&links[0], &links[0]), GC_SUCCESS);
        cr_assert_eq(sort->move(&moved[0], &moved[1]), GC_NOT_FOUND);
        cr_assert_eq(sorts[sort == sorts].remove(&links[0]), 0);
        for (size_t i = 0; i < COUNT; i++)
            cr_assert(i % 2 ? sort->remove(&links[i]) == 1
                            : sort->move(&links[i], &moved[i]) == GC_SUCCESS);
        drop(targets, COUNT);
        EVENTUALLY(cleared(moved) >= MOST / 2);
        cr_assert(cleared(links) == 0 && cleared(moved) <= COUNT / 2);
    }
}

static size_t revived;

static void revive(void *object, void *index)
{
    holders[(size_t)index] = object;
    revived++;
}

Test(links, only_long_ones_outlast_a_finalizer_that_revives_the_target)
{
    void **shorts = link_to_new_targets(&sorts[0]), **longs = new_links();
    for (size_t i = 0; i < COUNT; i++) {
        GC_register_long_link(&longs[i], targets[i]);
        GC_register_finalizer(targets[i], revive, (void *)i, NULL, NULL);
    }
    drop(targets, COUNT);
    many_cycles();
    cr_assert(revived >= MOST && cleared(shorts) == revived && cleared(longs) == 0);
    drop(holders, COUNT);
    EVENTUALLY(cleared(longs) >= MOST);
}

Test(links, one_in_a_finalizable_object_is_cleared_before_the_call)
{
    for (size_t i = 0; i < COUNT; i++) {
        void **object = GC_malloc(16);
        object[1] = SET;
        cr_assert_eq(GC_register_disappearing_link(&object[1]), GC_SUCCESS);
        GC_register_finalizer(object, revive, (void *)i, NULL, NULL);
    }
    EVENTUALLY(revived >= MOST);
    for (size_t i = 0; i < COUNT; i++)
        cr_assert(!holders[i] || !((void **)holders[i])[1]);
}

enum { SUCCESSORS = 20 * COUNT };

// The holders go first, and the targets once other objects have taken the holders' cells.
static void check_successors_are_not_written(const struct calls *sort, bool by_hand)
{
    static slot neighbours[COUNT], successors[SUCCESSORS];
    FILL(targets, GC_malloc(24));
    for (size_t i = 0; i < COUNT; i++) {
        neighbours[i] = GC_malloc_atomic(40);
        holders[i] = GC_malloc_atomic(40);
        sort->add((void **)holders[i] + 3, targets[i]);
    }
    cycle();
    for (size_t i = 0; by_hand && i < COUNT; i++)
        GC_free(holders[i]);
    drop(holders, COUNT);
    if (!by_hand)
        collect();
    for (size_t i = 0; i < SUCCESSORS; i++)
        successors[i] = memset(GC_malloc_atomic(40), 7, 40);
    struct batch *b = watch(targets);
    drop(targets, COUNT);
    check_reclaimed(b);
    for (size_t i = 0; i < SUCCESSORS; i++)
        cr_assert(is_filled(successors[i], 40, 7));
    GC_reachable_here(neighbours);
}

Test(links, one_inside_an_object_goes_with_it)
{
    FOR_EACH_SORT (sort)
        check_successors_are_not_written(sort, false);
}

Test(links, one_inside_an_object_goes_when_that_is_freed)
{
    FOR_EACH_SORT (sort)
        check_successors_are_not_written(sort, true);
}

Test(links, a_target_outside_the_heap_never_dies)
{
    static char built_in;
    FOR_EACH_SORT (sort) {
        void **links = new_links();
        for (size_t i = 0; i < COUNT; i++)
            cr_assert_eq(sort->add(&links[i], i % 2 ? &built_in : (void *)links), GC_SUCCESS);
        many_cycles();
        cr_assert_eq(cleared(links), 0);
    }
}
