// Young collections happen on every kernel that allows them. Their other tests are skipped when
// none happens, so these ask the kernel for themselves.
#include "tests/concurrent/tracking.h"
#include "tests/support/batch.h"

#include <criterion/criterion.h>
#include <tamis.h>

static void skip_unless_kernel_tracks_writes(void)
{
    if (!kernel_tracks_writes())
        cr_skip_test("the kernel does not track writes here");
}

TestSuite(young_collections, .init = skip_unless_kernel_tracks_writes, .timeout = 120);

static void *volatile old_list;

// The best case for them: many old pointers that never change, and new objects that die at once.
static bool one_happens_beside_old_data(void)
{
    for (size_t i = 0; i < MIB; i++) {
        void **cell = GC_malloc(56);
        *cell = old_list;
        old_list = cell;
    }
    struct tamis_stats before, now;
    tamis_get_stats(&before);
    for (GC_word last = GC_get_gc_no() + 40; GC_get_gc_no() < last;) {
        churn();
        tamis_get_stats(&now);
        if (now.young_collections > before.young_collections)
            return true;
    }
    return false;
}

Test(young_collections, happen_by_default)
{
    unsetenv("TAMIS_YOUNG");
    cr_assert(one_happens_beside_old_data());
}

Test(young_collections, happen_when_asked_for)
{
    setenv("TAMIS_YOUNG", "always", 1);
    cr_assert(one_happens_beside_old_data());
}
