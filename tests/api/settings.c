// Environment variables.
#include "tests/api/cycles.h"
#include "tests/support/process.h"

TestSuite(settings, .timeout = 60);

static const char probe[] = BUILT("api/probe");

Test(settings, each_variable_has_its_effect)
{
    static const char *const cases[][2] = {
        {"NONE=", "initial=0 divisor=3 interior=1 leaks=0 collected=1 fits=1"},
        {"GC_INITIAL_HEAP_SIZE=33554432", "initial=32 "},
        {"GC_INITIAL_HEAP_SIZE=32768k", "initial=32 "},
        {"GC_INITIAL_HEAP_SIZE=32M", "initial=32 "},
        {"GC_INITIAL_HEAP_SIZE= 32 MiB ", "initial=32 "},
        {"GC_INITIAL_HEAP_SIZE=0.5gb", "initial=512 divisor=3 interior=1 leaks=0 collected=0"},
        {"GC_INITIAL_HEAP_SIZE=.25G", "initial=256 "},
        {"GC_MAXIMUM_HEAP_SIZE=64m", "fits=0"},
        {"GC_MAXIMUM_HEAP_SIZE=1G", "fits=1"},
        {"GC_MAXIMUM_HEAP_SIZE=0", "fits=1"},
        {"GC_FREE_SPACE_DIVISOR=9", "divisor=9 "},
        {"GC_MARKERS=1", "helpers=0 "},
        {"GC_MARKERS=4", "helpers=3 "},
        {"GC_NPROCS=3", "helpers=2 "},
        {"GC_DONT_GC=1", "collected=0"},
        {"GC_DONT_GC=", "collected=0"},
        {"GC_DONT_GC=off", "collected=1"},
        {"GC_ALL_INTERIOR_POINTERS=0", "interior=0"},
        {"TAMIS_YOUNG=Always", "collected=1"},
        {"TAMIS_YOUNG= never\r", "collected=1"},
        {"TAMIS_THREADS=Known ", "collected=1"},
        {"TAMIS_YOUNG=0", "collected=1"},
        {"TAMIS_YOUNG=yes", "collected=1"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct outcome got = RUN(cases[i][0], probe);
        cr_assert(got.status == 0 && !*got.err, "%s: %s", cases[i][0], got.err);
        cr_assert(strstr(got.out, cases[i][1]), "%s: %s", cases[i][0], got.out);
    }
    assert_contains(RUN("GC_MARKERS=2", "GC_NPROCS=5", probe).out, "helpers=1 ");
}

Test(settings, a_bad_value_gets_one_line_and_the_default)
{
    static const char *const cases[] = {
        "GC_INITIAL_HEAP_SIZE=lots",  "GC_INITIAL_HEAP_SIZE=-1",
        "GC_MAXIMUM_HEAP_SIZE=64x",   "GC_MAXIMUM_HEAP_SIZE=99999999999999999999",
        "GC_MAXIMUM_HEAP_SIZE=1\n2",  "GC_FREE_SPACE_DIVISOR=0",
        "GC_FREE_SPACE_DIVISOR=2.5",  "GC_MARKERS=0",
        "GC_MARKERS=100000",          "GC_NPROCS=two",
        "GC_DONT_GC=maybe",           "GC_PRINT_STATS=%s%n",
        "GC_LOG_FILE=/dev/null/log",  "GC_FIND_LEAK=2",
        "GC_ALL_INTERIOR_POINTERS=?", "TAMIS_SOFT_LIMIT=half",
        "TAMIS_STRESS=often",         "TAMIS_YOUNG=2",
        "GC_PAUSE_TIME_TARGET=soon",  "GC_PAUSE_TIME_TARGET=5m",
        "GC_ENABLE_INCREMENTAL=5",    "TAMIS_SOFT_LIMIT=.g",
    };
    const char *usual = RUN(probe).out;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct outcome got = RUN(cases[i], probe);
        cr_assert_str_eq(got.out, usual, "%s: %s", cases[i], got.out);
        cr_assert_eq(occurrences(got.err, "\n"), 1, "%s: %s", cases[i], got.err);
        assert_contains(got.err, strndup(cases[i], strcspn(cases[i], "=")));
        assert_contains(got.err, "expected");
    }
}

Test(settings, an_initial_size_that_cannot_be_had_is_named)
{
    struct outcome got = RUN("GC_INITIAL_HEAP_SIZE=100000T", probe);
    assert_contains(got.err, "GC_INITIAL_HEAP_SIZE");
    assert_contains(got.out, "initial=0 ");
    got = RUN("GC_INITIAL_HEAP_SIZE=1G", "GC_MAXIMUM_HEAP_SIZE=16m", probe);
    assert_contains(got.out, "initial=16 ");
}

Test(settings, the_log_goes_to_standard_error_or_is_added_to_a_file)
{
    size_t lines = occurrences(RUN("GC_PRINT_STATS=1", probe).err, "collection 1 ");
    cr_assert_eq(lines, 1);
    char setting[] = "GC_LOG_FILE=/tmp/tamis-log-XXXXXX";
    char *path = strchr(setting, '/');
    close(mkstemp(path));
    cr_assert_str_empty(RUN("GC_PRINT_STATS=1", setting, probe).err);
    RUN("GC_PRINT_STATS=1", setting, probe);
    const char *log = RUN("cat", path).out;
    unlink(path);
    cr_assert_eq(occurrences(log, "collection 1 "), 2, "%s", log);
}

Test(settings, leak_finding_reports_by_the_time_of_exit)
{
    struct outcome got = RUN("GC_FIND_LEAK=1", "GC_INITIAL_HEAP_SIZE=1G", probe);
    assert_contains(got.out, "leaks=1 collected=0");
    cr_assert_geq(occurrences(got.err, "Tamis: leaked "), 60, "%s", got.err);
}

Test(settings, a_set_id_program_ignores_them)
{
    struct outcome got = RUN("GC_DONT_GC=1", "GC_MAXIMUM_HEAP_SIZE=8m", "GC_PRINT_STATS=1",
                             "GC_LOG_FILE=/dev/null/log", "GC_MARKERS=bad", probe, "set-id");
    if (got.status == 77)
        cr_skip_test("changing the effective group needs privileges");
    cr_assert_str_empty(got.err, "%s", got.err);
    assert_contains(got.out, "collected=1 fits=1");
}

static void print_to_each_outlet(void)
{
    GC_printf("out %d\n", 1);
    GC_err_printf("err %d\n", 2);
    GC_log_printf("log %d\n", 3);
    GC_set_log_fd(STDOUT_FILENO);
    GC_log_printf("log %d\n", 4);
    GC_get_warn_proc()("warning %lu\n", 5);
    GC_ignore_warn_proc("warning %lu\n", 6);
}

Test(settings, each_printing_call_has_its_outlet)
{
    struct outcome got = run_function(print_to_each_outlet);
    cr_assert_str_eq(got.out, "out 1\nlog 4\n");
    cr_assert_str_eq(got.err, "err 2\nlog 3\nwarning 5\n");
}
