// Making it an error that nothing can be collected.
#include "tests/support/batch.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>
#include <tamis.h>

#include <signal.h>

TestSuite(requirement, .timeout = 60);

static const char requirer[] = BUILT("platforms/requirer");

static void assert_refused(struct outcome got)
{
    cr_assert_eq(got.status, 128 + SIGABRT, "status %d: %s", got.status, got.err);
    cr_assert(strstr(got.err, "a made-up difference"), "the cause is missing: %s", got.err);
    cr_assert(strstr(got.err, "collection is required"), "%s", got.err);
}

Test(requirement, without_it_an_unknown_libc_gets_a_warning)
{
    struct outcome got = RUN("STRANGE_LIBC=1", "TAMIS_REQUIRE_COLLECTION=off", requirer);
    cr_assert_eq(got.status, 0, "%s", got.err);
    cr_assert(strstr(got.err, "a made-up difference"), "%s", got.err);
}

Test(requirement, the_call_refuses_an_unknown_libc)
{
    assert_refused(RUN("STRANGE_LIBC=1", requirer, "call"));
}

Test(requirement, the_setting_refuses_an_unknown_libc)
{
    assert_refused(RUN("STRANGE_LIBC=1", "TAMIS_REQUIRE_COLLECTION=1", requirer));
}

static void require_and_collect(void)
{
    tamis_require_collection();
    CHECK(GC_get_gc_no() == 0, "the check counted as a collection");
    GC_disable();
    tamis_require_collection();
    GC_enable();

    slot slots[HELD];
    struct batch *b = hold("the stack", slots, HELD);
    tamis_require_collection();
    collect();
    check_held(b, slots);
    control();
}

Test(requirement, where_it_is_met_nothing_changes)
{
    setenv("TAMIS_REQUIRE_COLLECTION", "1", 1);
    struct outcome got = run_function(require_and_collect);
    cr_assert(got.status == 0 && !*got.err, "status %d: %s", got.status, got.err);
}
