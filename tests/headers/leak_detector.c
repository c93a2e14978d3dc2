#include "tests/support/process.h"

#include <criterion/criterion.h>

Test(leak_detector, names_the_line_that_leaks_and_no_other)
{
    struct outcome got = RUN(BUILT("headers/leaky"));
    cr_assert_eq(got.status, 0, "%s", got.err);
    int reports = 0;
    for (char *at = got.err; (at = strstr(at, "leaky.c:")); reports++)
        cr_assert_eq(strtol(at + strlen("leaky.c:"), &at, 10), atol(got.out), "%s", got.err);
    cr_assert_gt(reports, 0, "%s", got.err);
}
