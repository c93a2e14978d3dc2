// Which runtime serves a library, by how it and the program were linked; see meson.build.
#include "tests/support/process.h"

#include <criterion/criterion.h>

#define PROGRAM(name) BUILT("emutls/" name)
#define TAMIS TEST_LIBGC_DIR "/libgc.so.1"

TestSuite(linking, .timeout = 60);

static void expect_root(struct outcome got, const char *runtime)
{
    cr_assert_eq(got.status, 0, "%s", got.err);
    char expected[64];
    snprintf(expected, sizeof expected, "root in %s\n", runtime);
    cr_assert_str_eq(got.out, expected);
    cr_assert_str_empty(got.err);
}

static void expect_tamis(struct outcome got)
{
    expect_root(got, "Tamis");
}

Test(linking, wins_for_a_libgcc_library_when_the_program_links_tamis)
{
    expect_tamis(RUN(PROGRAM("program-links-tamis")));
}

Test(linking, wins_when_only_the_library_links_tamis_even_behind_libgcc)
{
    expect_tamis(RUN(PROGRAM("library-links-tamis")));
}

Test(linking, wins_when_preloaded)
{
    expect_tamis(RUN("LD_PRELOAD=" TAMIS, PROGRAM("libgcc-first")));
}

Test(linking, wins_as_an_archive_in_the_program)
{
    expect_tamis(RUN(PROGRAM("archive")));
}

Test(linking, wins_ahead_of_compiler_rt)
{
    expect_tamis(RUN(PROGRAM("ahead-of-compiler-rt")));
}

Test(linking, loses_nothing_when_libgcc_comes_first)
{
    expect_root(RUN(PROGRAM("libgcc-first")), "another");
    expect_root(RUN("LD_BIND_NOW=1", PROGRAM("libgcc-first")), "another");
}

Test(linking, loses_nothing_when_it_is_loaded_too_late)
{
    expect_root(RUN(PROGRAM("without-tamis"), TAMIS), "another");
}

Test(linking, loses_nothing_when_compiler_rt_comes_first)
{
    expect_root(RUN(PROGRAM("behind-compiler-rt")), "another");
}

Test(linking, loses_nothing_to_a_hidden_copy_of_libgcc)
{
    expect_root(RUN(PROGRAM("hidden-libgcc")), "another");
}

Test(linking, c_cxx_and_d_share_variables)
{
    struct outcome got = RUN(PROGRAM("languages"));
    cr_assert_eq(got.status, 0, "%s", got.err);
    cr_assert_str_empty(got.err);
}
