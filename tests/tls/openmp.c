// OpenMP's threadprivate variables are roots, also while the team sleeps between regions.
#include "tests/support/batch.h"

enum { TEAM = 4 };

static slot slots[HELD];
static struct batch *own;
#pragma omp threadprivate(slots, own)

int main(void)
{
    struct batch *batches[TEAM];
    int members = 0;
#pragma omp parallel num_threads(TEAM)
    {
        own = hold("threadprivate", slots, HELD);
        batches[__atomic_fetch_add(&members, 1, __ATOMIC_RELAXED)] = own;
#pragma omp barrier
#pragma omp single
        collect();
    }
    CHECK(members == TEAM, "the team has %d threads", members);
    collect();
#pragma omp parallel num_threads(TEAM)
    {
        check_held(own, slots);
        drop(slots, HELD);
    }
    for (int i = 0; i < TEAM; i++)
        check_reclaimed(batches[i]);
    return 0;
}
