// The library of examples/guest, loaded by Python.
#include "tests/support/process.h"

#include <criterion/criterion.h>

#include <stdio.h>

TestSuite(guest, .timeout = 120);

// Returns how often the host's waiting thread was interrupted.
static int run_host(const char *setting)
{
    struct outcome got = RUN(setting, "python3", SOURCE("../examples/guest/host.py"),
                             BUILT("../examples/guest/libguest.so"));
    cr_assert_eq(got.status, 0, "%s", got.err);
    cr_assert(strstr(got.out, "12 of 12 sums are right\n"), "%s", got.out);
    char *rest;
    cr_assert_gt(strtol(strchr(got.out, '\n'), &rest, 10), 0, "nothing was collected: %s", got.out);
    return (int)strtol(strchr(rest, '\n'), NULL, 10);
}

Test(guest, leaves_its_hosts_threads_alone)
{
    cr_assert_eq(run_host("TAMIS_THREADS="), 0);
}

Test(guest, the_setting_overrides_the_call)
{
    cr_assert_gt(run_host("TAMIS_THREADS=all"), 0);
}
