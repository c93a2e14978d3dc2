// Finalizers: their orders, when they run, and what they may do.
#include "tests/api/cycles.h"
#include "tests/support/threads.h"

#include <gc/javaxfc.h>
#include <setjmp.h>

TestSuite(finalizers, .timeout = 60);

typedef __typeof__(GC_register_finalizer) registrar;

static registrar *const registrars[] = {GC_register_finalizer, GC_register_finalizer_ignore_self,
                                        GC_register_finalizer_no_order,
                                        GC_register_finalizer_unreachable};

enum { INTACT = 0x1a7ac7 };

struct node {
    struct node *next;
    size_t canary;
    GC_word *finalized_in; // Gets the number of the collection.
};

static slot roots[COUNT];
static size_t finalized;
static GC_word heads[COUNT], tails[COUNT];

static void note(void *object, void *data)
{
    (void)data;
    struct node *node = object;
    CHECK(node->canary == INTACT && (!node->next || node->next->canary == INTACT),
          "a finalizer got a freed object");
    CHECK(!node->finalized_in || !*node->finalized_in, "a finalizer ran twice");
    if (node->finalized_in)
        *node->finalized_in = GC_get_gc_no();
    __atomic_fetch_add(&finalized, 1, __ATOMIC_RELAXED);
}

OUTLINE struct node *new_node(registrar *register_with, struct node *next, GC_word *finalized_in)
{
    struct node *node = GC_malloc(sizeof *node);
    *node = (struct node){next, INTACT, finalized_in};
    if (register_with)
        register_with(node, note, NULL, NULL, NULL);
    return node;
}

Test(finalizers, run_once_and_only_for_unreachable_objects)
{
    FILL(roots, new_node(registrars[i % 4], new_node(NULL, NULL, NULL), &heads[i]));
    many_cycles();
    cr_assert_eq(finalized, 0);
    drop(roots, COUNT);
    EVENTUALLY(finalized >= MOST);
    many_cycles();
    cr_assert_leq(finalized, COUNT);
}

Test(finalizers, a_new_object_that_only_an_old_one_holds_is_not_finalized)
{
    FILL(roots, new_node(GC_register_finalizer, NULL, NULL));
    GC_gcollect();
    for (size_t i = 0; i < COUNT; i++) {
        ((struct node *)roots[i])->next = new_node(registrars[i % 4], NULL, NULL);
        new_node(registrars[i % 4], NULL, &tails[i]);
    }
    cycle();
    cr_assert(finalized >= MOST && finalized <= COUNT, "%zu", finalized);
    many_cycles();
    cr_assert_leq(finalized, COUNT);
}

// Drops pairs whose head leads to their tail, and counts those whose tail was finalized later.
static size_t tails_that_wait(registrar *head, registrar *tail)
{
    GC_disable();
    for (size_t i = 0; i < COUNT; i++)
        new_node(head, new_node(NULL, new_node(tail, NULL, &tails[i]), NULL), &heads[i]);
    GC_enable();
    EVENTUALLY(finalized >= COUNT + MOST);
    size_t later = 0;
    for (size_t i = 0; i < COUNT; i++) {
        cr_assert(!tails[i] || (heads[i] && heads[i] <= tails[i]), "a tail came first");
        later += tails[i] > heads[i];
    }
    return later;
}

Test(finalizers, an_ordered_one_comes_before_those_it_leads_to)
{
    cr_assert_geq(tails_that_wait(GC_register_finalizer, GC_register_finalizer_no_order), MOST);
}

Test(finalizers, one_that_ignores_itself_is_ordered_too)
{
    cr_assert_geq(tails_that_wait(GC_register_finalizer_ignore_self, GC_register_finalizer), MOST);
}

Test(finalizers, an_unordered_one_delays_no_ordered_one)
{
    cr_assert_eq(tails_that_wait(GC_register_finalizer_no_order, GC_register_finalizer), 0);
}

Test(finalizers, an_unreachable_one_waits_even_for_an_unordered_one)
{
    cr_assert_geq(
        tails_that_wait(GC_register_finalizer_no_order, GC_register_finalizer_unreachable), MOST);
}

static size_t warnings;

static void count_warning(char *format, GC_word argument)
{
    (void)format, (void)argument;
    warnings++;
}

OUTLINE size_t finalized_of_rings(registrar *register_with, bool through_another)
{
    finalized = 0;
    for (size_t i = 0; i < COUNT; i++) {
        struct node *node = new_node(register_with, NULL, NULL);
        node->next = through_another ? new_node(NULL, node, NULL) : node;
    }
    many_cycles();
    return finalized;
}

Test(finalizers, a_cycle_is_finalized_only_if_its_order_allows)
{
    GC_set_warn_proc(count_warning);
    cr_assert_eq(finalized_of_rings(GC_register_finalizer, false), 0);
    cr_assert_gt(warnings, 0);
    cr_assert_eq(finalized_of_rings(GC_register_finalizer_ignore_self, true), 0);
    cr_assert_geq(finalized_of_rings(GC_register_finalizer_ignore_self, false), MOST);
    cr_assert_geq(finalized_of_rings(GC_register_finalizer_no_order, true), MOST);
}

Test(finalizers, a_cycle_among_many_that_can_run_is_reported_and_nothing_else_is)
{
    GC_set_warn_proc(count_warning);
    tails_that_wait(GC_register_finalizer, GC_register_finalizer);
    cr_assert_eq(warnings, 0);
    GC_disable();
    for (size_t i = 0; i < COUNT; i++) {
        struct node *node = new_node(GC_register_finalizer, NULL, NULL);
        node->next = i >= COUNT - 10 ? node : NULL;
    }
    GC_enable();
    EVENTUALLY(warnings > 0);
}

static void never(void *object, void *data)
{
    (void)data;
    fail("%p was finalized", object);
}

Test(finalizers, registering_again_replaces_or_removes_and_returns_the_old)
{
    FILL(roots, new_node(NULL, NULL, NULL));
    for (size_t i = 0; i < COUNT; i++) {
        GC_finalization_proc old = note;
        void *old_data = heads;
        registrars[i % 4](roots[i], never, tails, &old, &old_data);
        cr_assert(!old && !old_data);
        if (i % 100 == 0)
            cycle();
        registrars[i % 3](roots[i], i % 2 ? note : NULL, NULL, &old, &old_data);
        cr_assert(old == never && old_data == tails);
    }
    drop(roots, COUNT);
    EVENTUALLY(finalized >= MOST / 2);
    many_cycles();
    cr_assert_leq(finalized, COUNT / 2);
}

static struct batch *held;

static void check_data(void *object, void *data)
{
    check_object(held, *(size_t *)object, data);
    finalized++;
}

Test(finalizers, the_data_lives_until_the_call)
{
    FILL(roots, GC_malloc_atomic(sizeof(size_t)));
    held = batch_new("data", COUNT);
    GC_gcollect();
    for (size_t i = 0; i < COUNT; i++) {
        *(size_t *)roots[i] = i;
        registrars[i % 4](roots[i], check_data, batch_object(held, i), NULL, NULL);
    }
    many_cycles();
    cr_assert_eq(batch_dead(held), 0);
    drop(roots, COUNT);
    EVENTUALLY(finalized >= MOST);
    check_reclaimed(held);
}

static void resurrect(void *object, void *index)
{
    roots[(size_t)index] = object;
    GC_register_finalizer_no_order(object, note, NULL, NULL, NULL);
}

static size_t count_roots(void)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT; i++)
        count += roots[i] != NULL;
    return count;
}

Test(finalizers, one_may_bring_its_object_back_and_register_again)
{
    for (size_t i = 0; i < COUNT; i++)
        GC_register_finalizer_no_order(new_node(NULL, new_node(NULL, NULL, NULL), &heads[i]),
                                       resurrect, (void *)i, NULL, NULL);
    EVENTUALLY(count_roots() >= MOST);
    many_cycles();
    cr_assert_eq(finalized, 0);
    drop(roots, COUNT);
    EVENTUALLY(finalized >= MOST);
}

static size_t notices, awaited;

static void count_notice(void)
{
    GC_alloc_lock(); // It must be free.
    GC_alloc_unlock();
    notices++;
}

static void count_awaited(void *object)
{
    awaited += ((struct node *)object)->canary == INTACT;
}

Test(finalizers, on_demand_they_wait_with_their_objects_intact)
{
    GC_set_finalize_on_demand(1);
    GC_set_finalizer_notifier(count_notice);
    GC_set_await_finalize_proc(count_awaited);
    cycle();
    cr_assert(!notices && !GC_should_invoke_finalizers() && !GC_invoke_finalizers());
    GC_disable();
    for (size_t i = 0; i < COUNT; i++)
        new_node(registrars[i % 4], new_node(NULL, NULL, NULL), &heads[i]);
    GC_enable();
    cycle();
    cr_assert(notices == 1 && awaited >= MOST && GC_should_invoke_finalizers());
    many_cycles();
    cr_assert_eq(finalized, 0);
    cr_assert_eq((size_t)GC_invoke_finalizers(), awaited);
    cr_assert(finalized == awaited && !GC_should_invoke_finalizers());
}

static void allocate_and_collect(void *object, void *data)
{
    static int depth;
    CHECK(++depth < 20, "finalizers nest without end");
    GC_gcollect();
    note(object, data);
    depth--;
}

Test(finalizers, one_may_collect)
{
    for (size_t i = 0; i < COUNT; i++)
        GC_register_finalizer(new_node(NULL, new_node(NULL, NULL, NULL), &heads[i]),
                              allocate_and_collect, NULL, NULL, NULL);
    EVENTUALLY(finalized >= MOST);
}

static void note_tagged(void *tagged, void *data)
{
    note((char *)tagged - 1, data);
}

Test(finalizers, a_tagged_pointer_works_and_a_foreign_one_is_tolerated)
{
    GC_set_all_interior_pointers(0);
    GC_register_displacement(1);
    GC_register_finalizer(heads, never, NULL, NULL, NULL);
    FILL(roots, (char *)new_node(NULL, NULL, NULL) + 1);
    for (size_t i = 0; i < COUNT; i++)
        registrars[i % 4](roots[i], note_tagged, NULL, NULL, NULL);
    many_cycles();
    cr_assert_eq(finalized, 0);
    drop(roots, COUNT);
    EVENTUALLY(finalized >= MOST);
}

Test(finalizers, a_freed_object_passes_none_to_its_successor)
{
    for (size_t i = 0; i < COUNT; i++) {
        size_t bytes = i % 10 ? sizeof(struct node) : 20000;
        void *object = GC_malloc(bytes);
        GC_register_finalizer(object, never, NULL, NULL, NULL);
        GC_free(object);
        new_node(GC_register_finalizer, NULL, NULL);
        GC_noop1((GC_word)GC_malloc(bytes));
    }
    many_cycles();
    cr_assert_geq(finalized, MOST);
}

static void register_another(void *object, void *data)
{
    note(object, data);
    roots[0] = new_node(GC_register_finalizer, NULL, NULL);
}

Test(finalizers, finalize_all_runs_those_of_live_objects_and_those_they_add)
{
    FILL(roots, new_node(registrars[i % 4], i ? roots[i - 1] : NULL, &heads[i]));
    GC_register_finalizer(roots[5], register_another, NULL, NULL, NULL);
    cycle();
    GC_finalize_all();
    cr_assert_eq(finalized, COUNT + 1);
}

enum { THREADS = 4, EACH = 100000 };

static void *make_garbage(void *unused)
{
    for (size_t i = 0; i < EACH; i++)
        new_node(registrars[i % 4], new_node(NULL, NULL, NULL), NULL);
    return unused;
}

Test(finalizers, threads_register_and_run_them_at_once)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = start(make_garbage, 0);
    for (size_t i = 0; i < THREADS; i++)
        join(threads[i]);
    EVENTUALLY(finalized >= THREADS * EACH - 100);
    cr_assert_leq(finalized, THREADS * EACH);
}

static jmp_buf way_out;

static void jump_out(void *object, void *data)
{
    (void)object, (void)data;
    finalized++;
    longjmp(way_out, 1);
}

Test(finalizers, one_that_jumps_out_does_not_hold_up_the_next)
{
    GC_disable();
    for (size_t i = 0; i < COUNT; i++)
        GC_register_finalizer(GC_malloc(16), jump_out, NULL, NULL, NULL);
    GC_enable();
    for (volatile int round = 0; round < 50; round++)
        if (!setjmp(way_out))
            GC_gcollect();
    cr_assert_eq(finalized, 50);
}

OUTLINE void *chain_through_data(size_t length)
{
    void *head = NULL;
    for (size_t i = 0; i < length; i++) {
        struct node *node = new_node(NULL, NULL, NULL);
        GC_register_finalizer(node, note, head, NULL, NULL);
        head = node;
    }
    return head;
}

// Young collections would leave each link waiting for the next full one.
Test(finalizers, an_old_chain_through_their_data_advances_with_each_collection)
{
    enum { LENGTH = 6 };
    FILL(roots, chain_through_data(LENGTH));
    GC_gcollect();
    cr_assert_eq(finalized, 0);
    drop(roots, COUNT);
    for (int i = 0; i < 2 * LENGTH + 2; i++)
        cycle();
    cr_assert_geq(finalized, (size_t)MOST * LENGTH);
}
