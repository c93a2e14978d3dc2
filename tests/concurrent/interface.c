// Boehm's incremental calls, the settings, what is reported, and the write barrier.
#include "tracking.h"

#include "tests/support/batch.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>
#include <tamis.h>

#define SUBJECT BUILT("concurrent/subject")
#define CONCURRENT "GC_PAUSE_TIME_TARGET=0", "TAMIS_STATS=1"

TestSuite(interface, .timeout = 280);

static void skip_unless_tracked(void)
{
    if (!kernel_tracks_writes())
        cr_skip_test("the kernel does not track writes here");
}

// The number after some text of the summary.
static size_t figure(struct outcome got, const char *text)
{
    cr_assert_eq(got.status, 0, "%s", got.err);
    cr_assert(strstr(got.err, text), "%s", got.err);
    return strtoul(strstr(got.err, text) + strlen(text), NULL, 10);
}

Test(interface, a_collection_goes_in_steps_once_incremental_mode_is_on)
{
    skip_unless_tracked();
    setenv("GC_MARKERS", "1", 1);
    static slot kept[HELD], list;
    for (size_t i = 0; i < 200000; i++)
        list = memcpy(GC_malloc(sizeof list), (void *)&list, sizeof list);
    GC_gcollect();
    GC_word number = GC_get_gc_no();
    GC_start_incremental_collection();
    cr_assert(!GC_is_incremental_mode() && !GC_collect_a_little() && GC_get_gc_no() == number);

    GC_enable_incremental();
    GC_set_time_limit(0);
    cr_assert(GC_is_incremental_mode() && tamis_pause_target() == 0);
    cr_assert_eq(GC_incremental_protection_needs(), GC_PROTECTS_NONE);
    struct batch *dead = hold("dead", kept, HELD);
    struct batch *live = hold("live", kept, HELD);
    GC_start_incremental_collection();
    GC_disable();
    cr_assert(!GC_collect_a_little(), "a loop over it would never end");
    GC_enable();
    size_t steps = 0;
    while (GC_collect_a_little())
        steps++;
    cr_assert(steps > 3 && GC_get_gc_no() == number + 1);
    check_held(live, kept);
    cr_assert_geq(batch_dead(dead), HELD * 9 / 10);
}

Test(interface, the_variable_enables_incremental_mode_where_writes_are_tracked)
{
    cr_assert(strstr(RUN("GC_ENABLE_INCREMENTAL=1", SUBJECT, "forbidden", "target").out, " 0\n"));
    skip_unless_tracked();
    cr_assert(strstr(RUN("GC_ENABLE_INCREMENTAL=1", SUBJECT, "target").out, " 1\n"));
}

Test(interface, the_target_has_several_forms)
{
    const char *usual = RUN(SUBJECT, "target").out;
    cr_assert_leq(strtoull(usual, NULL, 10), 10000000);
    static const struct {
        const char *text;
        uint64_t ns;
    } forms[] = {{"0", 0},
                 {"5", 5000000},
                 {"2.5 ms", 2500000},
                 {"500us", 500000},
                 {"1s", 1000000000},
                 {"none", TAMIS_NO_PAUSE_TARGET},
                 {"999999", TAMIS_NO_PAUSE_TARGET}};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        setenv("GC_PAUSE_TIME_TARGET", forms[i].text, 1);
        struct outcome got = RUN(SUBJECT, "target");
        cr_expect_eq(strtoull(got.out, NULL, 10), forms[i].ns, "%s", forms[i].text);
        cr_expect_str_empty(got.err);
    }
    for (const char *const *bad = (const char *const[]){"-1", "soon", "5 MiB", NULL}; *bad; bad++) {
        setenv("GC_PAUSE_TIME_TARGET", *bad, 1);
        struct outcome got = RUN(SUBJECT, "target");
        cr_expect(strstr(got.err, "ignoring GC_PAUSE_TIME_TARGET"), "%s", *bad);
        cr_expect_str_eq(got.out, usual);
    }
}

Test(interface, the_trace_shows_concurrent_marking_apart_from_pauses)
{
    skip_unless_tracked();
    const char *path = BUILT("concurrent/trace.json");
    setenv("TAMIS_TRACE", path, 1);
    cr_assert_gt(figure(RUN(CONCURRENT, SUBJECT, "plain"), "concurrent   "), 0);
    const char *trace = RUN("cat", path).out;
    cr_assert(strstr(trace, "\"ph\":\"b\",\"name\":\"concurrent marking\"") &&
              strstr(trace, "\"ph\":\"e\",\"name\":\"concurrent marking\"") &&
              strstr(trace, "\"ph\":\"X\",\"name\":\"pause\""));
}

Test(interface, the_summary_names_the_tracking_or_why_there_is_none)
{
    struct outcome got = RUN(CONCURRENT, SUBJECT, "forbidden", "plain");
    cr_assert_eq(figure(got, "concurrent   "), 0);
    cr_assert(strstr(got.err, "tracking     none: "), "%s", got.err);
    skip_unless_tracked();
    cr_assert(strstr(got.err, "none: userfaultfd is forbidden"), "%s", got.err);
    cr_assert(strstr(RUN(CONCURRENT, SUBJECT, "plain").err, "tracking     the kernel's"));
}

Test(interface, the_barrier_brings_young_and_concurrent_collections_without_the_kernel)
{
    struct outcome got =
        RUN(CONCURRENT, "TAMIS_YOUNG=always", "TAMIS_VERIFY=1", SUBJECT, "forbidden", "barrier");
    cr_assert(figure(got, "concurrent   ") > 0 && figure(got, "of which ") > 0, "%s", got.err);
    cr_assert(strstr(got.err, "tracking     the program's write barrier"), "%s", got.err);
}

Test(interface, the_newest_object_needs_no_barrier_in_a_cell_that_was_freed_early)
{
    for (int count = 0; count < 20; count++) {
        char steps[16];
        snprintf(steps, sizeof steps, "%d", count);
        struct outcome got = RUN("GC_MARKERS=1", SUBJECT, "forbidden", "reuse", steps);
        cr_assert_eq(got.status, 0, "%s", got.err);
    }
}

Test(interface, the_newest_object_needs_no_barrier_on_a_page_that_threads_share)
{
    struct outcome got = RUN("TAMIS_YOUNG=always", SUBJECT, "forbidden", "common");
    cr_assert_eq(got.status, 0, "%s", got.err);
}

Test(interface, the_verifier_names_a_missed_barrier)
{
    struct outcome got = RUN("TAMIS_YOUNG=always", "TAMIS_VERIFY=1", SUBJECT, "careless");
    cr_assert(got.status > 128 && strstr(got.err, "missed write barrier"), "%s", got.err);
}

Test(interface, the_lisp_runs_on_its_barrier)
{
    const char *lisp = BUILT("../examples/lisp/lisp");
    const char *tour = SOURCE("../examples/lisp/tour.lisp");
    struct outcome got = RUN(CONCURRENT, "TAMIS_YOUNG=always", "TAMIS_VERIFY=1", SUBJECT,
                             "forbidden", "exec", lisp, "--barrier", tour);
    cr_assert(figure(got, "concurrent   ") > 0 && figure(got, "of which ") > 0, "%s", got.err);
    cr_assert_str_eq(got.out, RUN(lisp, tour).out);
}

Test(interface, an_idle_program_gives_a_spike_back)
{
    struct outcome got = RUN(SUBJECT, "spike");
    cr_assert_eq(got.status, 0, "%s", got.err);
}
