// A concurrent collection settles large tables before its last pause. Here the program keeps
// changing them meanwhile. A collection in one pause shares them out among the markers instead.
#include "tests/support/batch.h"

#include <tamis.h>

#include <criterion/criterion.h>

enum { CELLS = 20000, STEPS = 300000, INTACT = 0x1a7ac7 };

// The object is held by its cell alone. Its payloads are held by a finalizer and an ephemeron.
struct cell {
    size_t *object; // Holds the cell's generation, and then its number.
    struct tamis_ephemeron *ephemeron;
    GC_hidden_pointer *link;
};

static struct cell *volatile cells;
static size_t generations[CELLS];
static size_t finalized;
static size_t dropped;

static size_t *new_payload(void)
{
    size_t *payload = GC_MALLOC_ATOMIC(200);
    *payload = INTACT;
    return payload;
}

static void finalize(void *object, void *payload)
{
    const size_t *words = object;
    CHECK(words[0] != generations[words[1]], "a live object was finalized");
    CHECK(*(size_t *)payload == INTACT, "a finalizer's data was collected");
    finalized++;
}

OUTLINE void renew(size_t i)
{
    size_t *object = GC_MALLOC_ATOMIC(2 * sizeof *object);
    object[0] = ++generations[i];
    object[1] = i;
    struct cell *cell = &cells[i];
    dropped += cell->object != NULL;
    cell->object = object;
    GC_REGISTER_FINALIZER_NO_ORDER(object, finalize, new_payload(), NULL, NULL);
    cell->ephemeron = tamis_ephemeron_new(object, new_payload());
    cell->link = GC_NEW_ATOMIC(GC_hidden_pointer);
    *cell->link = GC_HIDE_POINTER(object);
    GC_GENERAL_REGISTER_DISAPPEARING_LINK((void **)cell->link, object);
}

OUTLINE void check_cell(size_t i)
{
    const struct cell *cell = &cells[i];
    CHECK(*cell->link == GC_HIDE_POINTER(cell->object), "a link to a live object was cleared");
    CHECK(tamis_ephemeron_key(cell->ephemeron) == cell->object, "a live key was cleared");
    CHECK(*(size_t *)tamis_ephemeron_value(cell->ephemeron) == INTACT, "a value was collected");
}

OUTLINE void change(size_t i, size_t how)
{
    struct cell *cell = &cells[i];
    if (how == 0) {
        renew(i);
    } else if (how == 1) {
        tamis_ephemeron_set_value(cell->ephemeron, new_payload());
    } else if (how == 2) {
        GC_REGISTER_FINALIZER_NO_ORDER(cell->object, finalize, new_payload(), NULL, NULL);
    } else {
        GC_hidden_pointer *link = GC_NEW_ATOMIC(GC_hidden_pointer);
        *link = *cell->link;
        CHECK(GC_move_disappearing_link((void **)cell->link, (void **)link) == GC_SUCCESS,
              "a link was lost");
        cell->link = link;
    }
}

OUTLINE size_t count_cleared(void)
{
    size_t count = 0;
    for (size_t i = 0; i < CELLS; i++)
        count += !*cells[i].link && !tamis_ephemeron_value(cells[i].ephemeron);
    return count;
}

static void run(const char *pause_target)
{
    setenv("GC_PAUSE_TIME_TARGET", pause_target, 1);
    cells = GC_MALLOC(CELLS * sizeof *cells);
    for (size_t i = 0; i < CELLS; i++)
        renew(i);
    for (size_t step = 0; step < STEPS; step++) {
        size_t i = step * 7919 % CELLS;
        check_cell(i);
        change(i, step / 3 % 7 % 4);
        memset(GC_MALLOC_ATOMIC(200), 0xEE, 200);
    }
    for (size_t i = 0; i < CELLS; i++) {
        check_cell(i);
        generations[i]++;
        cells[i].object = NULL;
    }
    for (GC_word end = GC_get_gc_no() + 8; GC_get_gc_no() < end;)
        GC_reachable_here(GC_MALLOC_ATOMIC(200));
    GC_invoke_finalizers();
    cr_assert_geq(count_cleared(), CELLS - HELD);
    cr_assert_geq(finalized, dropped + CELLS - HELD);
    cr_assert_leq(finalized, dropped + CELLS);
}

TestSuite(presettled, .timeout = 300);

Test(presettled, entries_last_as_long_as_their_objects)
{
    run("0");
}

Test(presettled, and_the_verifier_agrees)
{
    setenv("TAMIS_VERIFY", "1", 1);
    run("0");
}

Test(presettled, or_shared_out_in_one_pause)
{
    setenv("GC_MARKERS", "3", 1);
    run("none");
}
