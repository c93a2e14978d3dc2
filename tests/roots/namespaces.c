// Modules in a namespace that is not the collector's.
#include "tests/support/process.h"

#include <criterion/criterion.h>

TestSuite(namespaces, .timeout = 60);

#define HOST BUILT("roots/namespace_host"), TEST_LIBGC_DIR "/libgc.so.1"

static void expect_silent_success(struct outcome got)
{
    cr_assert(got.status == 0 && !*got.err, "status %d: %s", got.status, got.err);
}

Test(namespaces, the_program_is_a_root_of_a_collector_in_another_namespace)
{
    expect_silent_success(RUN(HOST, "new"));
}

Test(namespaces, collection_goes_on_beside_an_auditor)
{
    expect_silent_success(RUN("LD_AUDIT=" BUILT("roots/auditor.so"), HOST, "default"));
}
