// Running a test with each sort of automatic collection that skips what has not changed.
#pragma once

#include "batch.h"

#include <criterion/criterion.h>
#include <criterion/parameterized.h>

enum mode { YOUNG = 1, CONCURRENT = 2, VERIFIED = 4 };

static inline void start_in(enum mode mode)
{
    setenv("TAMIS_YOUNG", mode & YOUNG ? "always" : "off", 1);
    setenv("GC_PAUSE_TIME_TARGET", mode & CONCURRENT ? "0" : "999999", 1);
    if (mode & VERIFIED)
        setenv("TAMIS_VERIFY", "1", 1);
    GC_INIT();
}

static inline struct criterion_test_params modes(void)
{
    static enum mode all[] = {YOUNG, CONCURRENT, YOUNG | CONCURRENT, YOUNG | VERIFIED,
                              CONCURRENT | VERIFIED};
    return cr_make_param_array(enum mode, all, sizeof all / sizeof *all);
}

#define IN_EACH_MODE(suite, name)                                                                  \
    ParameterizedTestParameters(suite, name)                                                       \
    {                                                                                              \
        return modes();                                                                            \
    }                                                                                              \
    ParameterizedTest(enum mode *mode, suite, name, .timeout = 300)

OUTLINE void allocate_a_little(void)
{
    for (int i = 0; i < 20; i++)
        memset(GC_MALLOC(200), 0xEE, 200);
}

OUTLINE void pass_collections(GC_word count)
{
    scrub();
    for (GC_word end = GC_get_gc_no() + count; GC_get_gc_no() < end;)
        allocate_a_little();
}

OUTLINE void check_dies_unasked(const struct batch *batch, size_t least)
{
    for (int i = 0; batch_dead(batch) < least * 9 / 10; i++) {
        CHECK(i < 100, "only %zu of %zu dead objects went", batch_dead(batch), least);
        pass_collections(1);
    }
}
