#include "tests/support/process.h"

#include <criterion/criterion.h>

#define DEMO BUILT("../examples/demo/demo")

Test(demo, shows_what_survived, .timeout = 60)
{
    struct outcome got = RUN(DEMO);
    cr_assert_eq(got.status, 0, "%s%s", got.out, got.err);
    cr_assert(strstr(got.out, "emulated TLS ####################  4000 survived"), "%s", got.out);
    cr_assert_str_empty(got.err);
}

Test(demo, fails_if_garbage_stays, .timeout = 60)
{
    struct outcome got = RUN("GC_DONT_GC=1", DEMO);
    cr_assert(got.status == 1 && strstr(got.out, "WRONG"), "%s", got.out);
}
