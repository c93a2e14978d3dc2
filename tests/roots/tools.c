// Programs run under debugging tools.
#include "tests/support/process.h"

#include <criterion/criterion.h>

TestSuite(tools, .timeout = 120);

static const char program[] = BUILT("roots/under_tool");

static void expect_ok(struct outcome got)
{
    cr_assert(got.status == 0 && strstr(got.out, "ok\n"), "status %d:\n%s%s", got.status, got.out,
              got.err);
}

Test(tools, address_sanitizer_with_and_without_fake_stacks)
{
    expect_ok(RUN("ASAN_OPTIONS=detect_stack_use_after_return=0:detect_leaks=0",
                  BUILT("roots/under_asan")));
    expect_ok(RUN("ASAN_OPTIONS=detect_stack_use_after_return=1:detect_leaks=0",
                  BUILT("roots/under_asan")));
}

Test(tools, valgrind)
{
    expect_ok(RUN("valgrind", "-q", "--undef-value-errors=no", "--error-exitcode=9", program));
}

Test(tools, gdb_needs_no_signal_settings)
{
    expect_ok(RUN("gdb", "-nx", "-batch", "-return-child-result", "-ex", "run", program));
}
