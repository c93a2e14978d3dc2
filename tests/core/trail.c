// The record of scattered chains, which only makes marking faster.
#include "gc/mark/trail.h"
#include "gc/os/memory.h"
#include "tests/support/batch.h"

#include <criterion/criterion.h>

enum { LINKS = 100000 };

static void *volatile ballast;

static size_t granule_of_link(size_t number)
{
    return 1 + number * 7919 % 1000003;
}

static void walk_all(struct tam_trail_walker *walker)
{
    for (size_t i = 0; i < LINKS; i++)
        tam_trail_hop(walker, granule_of_link(i), 2);
}

TestSuite(trail, .timeout = 120);

Test(trail, is_found_from_the_middle_and_kept_through_small_changes)
{
    ballast = GC_malloc_atomic(64 * MIB);
    GC_disable();
    struct tam_trail_walker walker = {0};
    walk_all(&walker); // Which only shows how long a trail is needed.
    tam_trail_turn();
    walker = (struct tam_trail_walker){0};
    walk_all(&walker);
    tam_trail_turn();
    size_t lost = 0;
    for (size_t i = LINKS / 2; i < LINKS; i += i % 10 ? 1 : 3) {
        if (i % 7 == 0)
            tam_trail_hop(&walker, granule_of_link(LINKS + i), 2);
        tam_trail_hop(&walker, granule_of_link(i), 2);
        lost += walker.expected != i + 1 || walker.fetched <= walker.expected;
    }
    cr_assert_lt(lost, 200);
}

struct link {
    struct link *next;
    void *object;
};

static struct link *volatile chain;

OUTLINE void make_scattered_chain(struct batch *batch)
{
    struct link **links = GC_malloc(LINKS * sizeof *links);
    for (size_t i = 0; i < LINKS; i++)
        links[i] = GC_malloc(100);
    for (size_t i = LINKS; i-- > 0;) {
        struct link *link = links[i * i % LINKS];
        links[i * i % LINKS] = links[i];
        links[i] = link;
    }
    for (size_t i = LINKS; i-- > 0;) {
        *links[i] = (struct link){chain, batch_object(batch, i)};
        chain = links[i];
    }
    memset(links, 0, LINKS * sizeof *links);
}

OUTLINE void drop_every_other_link(void)
{
    for (struct link *link = chain; link; link = link->next)
        link->next = link->next->next;
}

static bool forgetting_frees_a_trail(void)
{
    size_t mapped = tam_os_mapped_bytes();
    tam_trail_forget();
    return tam_os_mapped_bytes() + LINKS / 2 * sizeof(uint32_t) < mapped;
}

Test(trail, keeps_no_link_that_has_left_its_chain_and_is_given_back)
{
    struct batch *batch = batch_new("a scattered chain", LINKS);
    make_scattered_chain(batch);
    for (int i = 0; i < 3; i++)
        collect();
    drop_every_other_link();
    collect();
    size_t number = 0;
    for (const struct link *link = chain; link; link = link->next, number += 2)
        check_object(batch, number, link->object);
    cr_assert_eq(number, LINKS);
    cr_assert_gt(batch_dead(batch), LINKS / 2 - 100);
    cr_assert(forgetting_frees_a_trail());
    for (int i = 0; i < 3; i++)
        collect();
    GC_gcollect_and_unmap();
    cr_assert_not(forgetting_frees_a_trail());
}
