// What the model test does to the process on Windows: it goes on in a fiber for a while.
#include "tests/torture/model.h"

#include <windows.h>

struct visit {
    struct world *world;
    void *caller;
};

static void WINAPI change_in_fiber(void *data)
{
    const struct visit *visit = data;
    for (size_t i = 0; i < CHANGES_PER_ROUND; i++)
        change_graph(visit->world);
    GC_gcollect();
    SwitchToFiber(visit->caller);
}

void upset_process(struct world *world)
{
    if (roll(world, 50) != 0)
        return;
    struct visit visit = {world, ConvertThreadToFiber(NULL)};
    void *fiber = CreateFiber(0, change_in_fiber, &visit);
    REQUIRE(visit.caller && fiber, "no fiber");
    SwitchToFiber(fiber);
    DeleteFiber(fiber);
    ConvertFiberToThread();
}
