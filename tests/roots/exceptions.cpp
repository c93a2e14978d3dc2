// C++ exceptions that pass through blocking regions.
#include "tests/support/threads.h"

#include <criterion/criterion.h>

namespace
{

void *throw_out(void *)
{
    throw 1;
}

void *activate_and_throw(void *)
{
    return GC_call_with_gc_active(throw_out, nullptr);
}

OUTLINE void hold_deeper()
{
    char gap[4096];
    explicit_bzero(gap, sizeof gap);
    slot *stack = static_cast<slot *>(alloca(HELD * sizeof(slot)));
    batch *b = hold("a frame after an exception", stack, HELD);
    meet();
    meet();
    check_held(b, stack);
}

void *catch_and_hold(void *)
{
    try {
        GC_do_blocking(activate_and_throw, nullptr);
    } catch (int) {
        hold_deeper();
    }
    return nullptr;
}

} // namespace

Test(exceptions, end_a_blocking_region, .timeout = 60)
{
    expect_threads(2);
    pthread_t thread = start(catch_and_hold, 0);
    meet();
    collect();
    control();
    meet();
    join(thread);
}
