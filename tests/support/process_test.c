// The support code reports failures, without which no other test means anything.
#include "tests/support/process.h"

#include <criterion/criterion.h>
#include <signal.h>

Test(support, captures_output_and_status)
{
    struct outcome got = RUN("WORD=out", "sh", "-c", "echo $WORD; echo err >&2; exit 3");
    cr_assert_eq(got.status, 3);
    cr_assert_str_eq(got.out, "out\n");
    cr_assert_str_eq(got.err, "err\n");
}

Test(support, reports_a_signal)
{
    cr_assert_eq(RUN("sh", "-c", "kill $$").status, 128 + SIGTERM);
}

static void fail_a_check(void)
{
    CHECK(getpid() < 0, "number %d", 7);
}

Test(support, a_failed_check_ends_the_process_with_its_message)
{
    struct outcome got = run_function(fail_a_check);
    cr_assert_eq(got.status, 1);
    cr_assert_str_eq(got.err, "number 7\n");
}
