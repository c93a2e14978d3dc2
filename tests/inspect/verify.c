// Plants faults in the collector's own state, and checks that the verifier reports each.
#include "holders.h"

#include "gc/heap/pages.h"
#include "gc/inspect/verify.h"
#include "gc/os/memory.h"
#include "gc/os/write_tracking.h"
#include "gc/weak/ephemerons.h"
#include "tests/support/batch.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>
#include <fnmatch.h>
#include <signal.h>
#include <sys/resource.h>
#include <tamis.h>

enum { ABORTED = 128 + SIGABRT, NO_TRACKING = 77, OLD_WORDS = 64 * 1024 };

static const struct holder *holder;
static slot kept[4];

static void set_up(void)
{
    tam_verifying = true;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
}

TestSuite(verify, .init = set_up, .timeout = 60);

static void collect_soundly(void)
{
    give_object_to(holder);
    collect();
}

// The next full collection takes it for marked, and so never scans it.
OUTLINE void mark_too_early(GC_hidden_pointer hidden)
{
    const void *object = GC_REVEAL_POINTER(hidden);
    tam_state_store(object, tam_state_shape(tam_state_load(object)) |
                                (tam_space.colour ^ TAM_UNCOLLECTABLE));
}

static void collect_with_object_unscanned(void)
{
    mark_too_early(give_object_to(holder));
    scrub();
    GC_gcollect();
}

Test(verify, sees_an_unmarked_object_behind_every_sort_of_root)
{
    for (holder = holders; holder < holders + holder_count; holder++) {
        struct outcome got = run_function(collect_soundly);
        cr_expect(got.status == 0 && !*got.err, "%s: a false alarm: %s", holder->name, got.err);
        got = run_function(collect_with_object_unscanned);
        cr_expect(got.status == ABORTED && fnmatch(holder->explanation, got.err, 0) == 0 &&
                      strstr(got.err, "a full collection did not mark the live object"),
                  "%s: %s", holder->name, got.err);
    }
}

static void ignore(void *object, void *data)
{
    (void)object;
    (void)data;
}

OUTLINE void abandon_finalizable(void)
{
    slot *object = GC_malloc(16);
    slot *inner = object[0] = GC_malloc(16);
    inner[0] = GC_malloc(16);
    GC_register_finalizer((void *)object, ignore, NULL, NULL, NULL);
    mark_too_early(GC_HIDE_POINTER(inner));
}

static void finalize_with_object_unscanned(void)
{
    for (int i = 0; i < 10; i++)
        abandon_finalizable();
    scrub();
    GC_gcollect();
}

Test(verify, sees_what_a_finalizer_would_have_lost)
{
    struct outcome got = run_function(finalize_with_object_unscanned);
    cr_assert(got.status == ABORTED && strstr(got.err, "objects to finalize"), "%s", got.err);
}

static void mark_by_hand(void)
{
    GC_set_mark_bit(kept[0]);
}

Test(verify, lets_the_program_mark_an_object_without_scanning_it)
{
    slot *slots = kept[0] = GC_malloc(HELD * sizeof *slots);
    GC_set_push_other_roots(mark_by_hand);
    check_reclaimed(hold("marked by hand", slots, HELD));
}

static void collect_automatically(void)
{
    for (GC_word number = GC_get_gc_no(); GC_get_gc_no() == number;)
        GC_malloc_atomic(2000);
}

static slot *make_old_array(void)
{
    setenv("TAMIS_YOUNG", "always", 1);
    slot *old = kept[0] = GC_malloc(OLD_WORDS * sizeof *old);
    old[0] = kept[1] = GC_malloc(64 * 1024);
    collect_automatically();
    collect_automatically(); // Which rescans the pages that have just been protected.
    if (!tam_bitmap_test(TAM_BITMAP_PROTECTED, tam_page_of((void *)&old[OLD_WORDS / 2])))
        _exit(NO_TRACKING);
    return old;
}

OUTLINE void fill_with_young(slot *slots)
{
    for (size_t i = 0; i < HELD; i++)
        slots[i] = GC_malloc(16);
}

static void ignore_pages(const char *begin, const char *end, void *context)
{
    (void)begin, (void)end, (void)context;
}

static void collect_with_write_unrecorded(void)
{
    slot *middle = make_old_array() + OLD_WORDS / 2;
    fill_with_young(middle);
    size_t page = tam_os_page_size();
    const char *written = (const char *)tam_align_down((uintptr_t)middle, page);
    tam_tracking_visit_written(written, written + 2 * page, true, ignore_pages, NULL);
    collect_automatically();
}

OUTLINE void reuse_freed_object(void)
{
    void *freed = kept[1];
    kept[1] = NULL;
    GC_free(freed);
    for (int tries = 0; GC_malloc(64 * 1024) != freed; tries++)
        CHECK(tries < 20, "the freed pages were not reused");
}

static void collect_with_dangling_pointer(void)
{
    make_old_array();
    reuse_freed_object();
    scrub();
    collect_automatically();
}

// A barrier need not report a store that is no pointer's.
static void collect_with_number_beside_dangling_pointer(void)
{
    setenv("TAMIS_YOUNG", "always", 1);
    tamis_use_barrier();
    slot *old = kept[0] = GC_malloc(OLD_WORDS * sizeof *old);
    old[0] = kept[1] = GC_malloc(64 * 1024);
    collect_automatically();
    collect_automatically();
    reuse_freed_object();
    old[1] = (void *)42;
    scrub();
    collect_automatically();
}

Test(verify, takes_no_number_for_a_missed_barrier)
{
    struct outcome got = run_function(collect_with_number_beside_dangling_pointer);
    cr_assert_eq(got.status, 0, "%s", got.err);
}

static void collect_with_dangling_value(void)
{
    slot *old = make_old_array();
    old[0] = NULL;
    kept[2] = tamis_ephemeron_new((void *)old, kept[1]);
    collect_automatically();
    reuse_freed_object();
    scrub();
    collect_automatically();
}

OUTLINE void change_value_unrecorded(void)
{
    ((struct tamis_ephemeron *)kept[2])->value = GC_malloc(64 * 1024);
}

static void collect_with_value_unrecorded(void)
{
    kept[2] = tamis_ephemeron_new((void *)make_old_array(), kept[1]);
    collect_automatically();
    change_value_unrecorded();
    scrub();
    collect_automatically();
}

Test(verify, sees_an_ephemerons_lost_value_but_allows_one_that_was_freed)
{
    struct outcome got = run_function(collect_with_value_unrecorded);
    if (got.status == NO_TRACKING)
        cr_skip_test("the kernel does not track writes here");
    cr_assert(got.status == ABORTED && strstr(got.err, "ephemeron"), "%s", got.err);
    got = run_function(collect_with_dangling_value);
    cr_assert_eq(got.status, 0, "%s", got.err);
}

Test(verify, sees_a_lost_write_in_a_young_collection_but_allows_a_dangling_pointer)
{
    struct outcome got = run_function(collect_with_write_unrecorded);
    if (got.status == NO_TRACKING)
        cr_skip_test("the kernel does not track writes here");
    cr_assert(got.status == ABORTED && strstr(got.err, "young collection did not"), "%s", got.err);
    got = run_function(collect_with_dangling_pointer);
    cr_assert_eq(got.status, 0, "%s", got.err);
}

enum damage { STATE, SHAPE, DISTANCE, FREE_BIT, STRAY_ENTRY, COUNTER, DAMAGES };
static enum damage damage;

static void collect_with_damage(void)
{
    kept[0] = GC_malloc_atomic_uncollectable(100);
    kept[1] = GC_malloc_atomic(64 * 1024);
    size_t last_page = tam_space_pages() - 1;
    if (damage == STATE)
        tam_state_store((char *)kept[0] + TAM_GRANULE, TAM_UNCOLLECTABLE | TAM_SORT_LEAF | 1);
    if (damage == SHAPE)
        tam_state_store(kept[0], TAM_UNCOLLECTABLE | TAM_SORT_SCANNED | 7);
    if (damage == DISTANCE)
        tam_space.pages[tam_page_of(kept[1]) + 5].distance = 0;
    if (damage == FREE_BIT)
        tam_bitmap_fill(TAM_BITMAP_FREE, true, tam_page_of(kept[1]) + 3, tam_page_of(kept[1]) + 4);
    if (damage == STRAY_ENTRY)
        tam_space.pages[last_page].touched = true;
    if (damage == COUNTER)
        tam_footprint.used += TAM_PAGE;
    GC_gcollect();
}

Test(verify, sees_damage_to_the_heaps_tables)
{
    static const char *const messages[DAMAGES] = {
        [STATE] = "only the start of a cell",
        [SHAPE] = "sort must suit",
        [DISTANCE] = "used alike",
        [FREE_BIT] = "not free",
        [STRAY_ENTRY] = "an empty entry",
        [COUNTER] = "counts of used and resident",
    };
    for (damage = 0; damage < DAMAGES; damage++) {
        struct outcome got = run_function(collect_with_damage);
        cr_expect(got.status == ABORTED && strstr(got.err, messages[damage]), "%s: %s",
                  messages[damage], got.err);
    }
}

static bool is_poisoned(const unsigned char *object, size_t bytes)
{
    return object[0] == TAM_POISON && memcmp(object, object + 1, bytes - 1) == 0;
}

Test(verify, poisons_what_is_freed_or_collected_and_nothing_else)
{
    for (size_t bytes = 16; bytes < MIB; bytes *= 8) {
        unsigned char *object = GC_malloc(bytes);
        GC_free(object);
        cr_assert(is_poisoned(object, bytes));
    }
    static slot slots[HELD];
    struct batch *live = hold("live", slots, HELD);
    GC_hidden_pointer dead[HELD];
    for (size_t i = 0; i < HELD; i++)
        dead[i] = GC_HIDE_POINTER(GC_malloc(40));
    GC_gcollect();
    size_t poisoned = 0;
    for (size_t i = 0; i < HELD; i++)
        poisoned += is_poisoned(GC_REVEAL_POINTER(dead[i]), 40);
    cr_assert_geq(poisoned, HELD * 9 / 10);
    check_held(live, slots);
}

static void free_twice(void)
{
    void *object = GC_malloc(32);
    GC_free(object);
    kept[0] = GC_malloc(32);
    GC_free(object);
}

Test(verify, sees_a_second_free_even_after_another_allocation)
{
    cr_assert(strstr(run_function(free_twice).err, "has already been freed"));
}
