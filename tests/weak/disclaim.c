// Disclaim procedures, and objects with a finalizer built in.
#include "tests/api/cycles.h"

#include <gc/gc_disclaim.h>
#include <gc/gc_mark.h>

TestSuite(disclaim, .timeout = 60);

enum { UNUSED, IN_USE, DISCLAIMED };

struct resource {
    struct resource *part;
    size_t state;
};

static slot objects[COUNT];
static size_t disclaimed, refusals;
static bool refuses;

static int disclaim(void *object)
{
    struct resource *resource = object;
    if (resource->state == UNUSED)
        return 0;
    CHECK(resource->state == IN_USE, "an object was disclaimed twice, or overwritten first");
    CHECK(!resource->part || resource->part->state == IN_USE, "a part went before its owner");
    refusals += refuses;
    if (refuses)
        return 1;
    resource->state = DISCLAIMED;
    disclaimed++;
    return 0;
}

static int new_kind(int keeps_referents)
{
    GC_INIT();
    int kind = (int)GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, 1, 1);
    GC_register_disclaim_proc(kind, disclaim, keeps_referents);
    return kind;
}

OUTLINE struct resource *use(struct resource *resource, struct resource *part)
{
    *resource = (struct resource){part, IN_USE};
    return resource;
}

Test(disclaim, is_called_once_for_each_dead_object_which_then_goes)
{
    int kind = new_kind(0);
    FILL(objects, use(GC_generic_malloc(i % 2 ? 16 : 100000, kind), NULL));
    many_cycles();
    cr_assert_eq(disclaimed, 0);
    drop(objects, COUNT);
    EVENTUALLY(disclaimed >= MOST);
    GC_gcollect();
    cr_assert_lt(GC_get_memory_use(), 4 * MIB);
    many_cycles();
    cr_assert_leq(disclaimed, COUNT);
}

Test(disclaim, may_keep_an_object_until_a_later_collection)
{
    int kind = new_kind(1);
    refuses = true;
    for (size_t i = 0; i < COUNT; i++)
        use(GC_generic_malloc(16, kind), use(GC_malloc(16), NULL));
    EVENTUALLY(refusals >= 2 * MOST);
    refuses = false;
    EVENTUALLY(disclaimed >= MOST);
}

Test(disclaim, a_chain_goes_from_its_head_if_referents_are_kept)
{
    int kind = new_kind(1);
    for (size_t i = 0; i < COUNT; i++) {
        struct resource *chain = use(GC_malloc(16), NULL);
        for (int link = 0; link < 3; link++)
            chain = use(GC_generic_malloc(16, kind), chain);
    }
    EVENTUALLY(disclaimed >= 3 * MOST);
}

Test(disclaim, is_not_asked_about_an_object_that_is_freed_by_hand)
{
    int kind = new_kind(0);
    for (size_t i = 0; i < COUNT; i++)
        GC_free(use(GC_generic_malloc(16, kind), NULL));
    use(GC_generic_malloc(16, kind), NULL);
    many_cycles();
    cr_assert_leq(disclaimed, 1);
}

static void finalize(void *object, void *count)
{
    disclaim(object);
    ++*(size_t *)count;
}

Test(disclaim, a_finalized_object_runs_its_closure)
{
    static size_t calls;
    static const struct GC_finalizer_closure closure = {finalize, &calls};
    GC_set_all_interior_pointers(0);
    GC_init_finalized_malloc();
    for (size_t i = 0; i < COUNT; i++) {
        size_t bytes = 16 + i * 50;
        struct resource *resource = GC_finalized_malloc(bytes, &closure);
        cr_assert(is_filled(resource, bytes, 0) && GC_base(resource) == (void **)resource - 1);
        objects[i] = use(resource, use(GC_malloc(16), NULL));
    }
    many_cycles();
    cr_assert_eq(calls, 0);
    drop(objects, COUNT);
    EVENTUALLY(calls >= MOST);
    cr_assert_eq(disclaimed, calls);
}
