// Which runtime serves a library, by how it and the program were linked; see meson.build.
#include "tests/support/process.h"

#include <criterion/criterion.h>

#define PROGRAM(name) BUILT("emutls/" name)
#define TAMIS TEST_LIBGC_DIR "/libgc.so.1"

TestSuite(linking, .timeout = 60);

static void expect_tamis(struct outcome got)
{
    cr_assert_eq(got.status, 0, "%s", got.err);
    cr_assert_str_eq(got.out, "root\n");
    cr_assert_str_empty(got.err);
}

static void expect_rival(struct outcome got, const char *complaint)
{
    cr_assert_str_eq(got.out, "not collected\n", "%s%s", got.out, got.err);
    cr_assert(strstr(got.err, complaint), "%s", got.err);
    cr_assert_eq(strchr(got.err, '\n'), strrchr(got.err, '\n'), "said twice: %s", got.err);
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

Test(linking, says_so_when_libgcc_comes_first)
{
    expect_rival(RUN(PROGRAM("libgcc-first")), "/libgcc_s.so.1, so its thread-local");
    expect_rival(RUN("LD_BIND_NOW=1", PROGRAM("libgcc-first")), "/on-libgcc.so uses the emulated");
}

Test(linking, says_so_when_it_is_loaded_too_late)
{
    expect_rival(RUN(PROGRAM("without-tamis"), TAMIS), "/libgcc_s.so.1, so its thread-local");
}

Test(linking, says_so_when_compiler_rt_comes_first)
{
    expect_rival(RUN(PROGRAM("behind-compiler-rt")), "/on-compiler-rt.so, so its thread-local");
}

Test(linking, cannot_see_a_hidden_copy_of_libgcc)
{
    struct outcome got = RUN(PROGRAM("hidden-libgcc"));
    cr_assert_str_eq(got.out, "no root\n");
}

Test(linking, c_cxx_and_d_share_variables)
{
    struct outcome got = RUN(PROGRAM("languages"));
    cr_assert_eq(got.status, 0, "%s", got.err);
    cr_assert_str_empty(got.err);
}
