// Young collections happen on every kernel that allows them. Their other tests are skipped when
// none happens, so these ask the kernel for themselves.
#include "tests/support/batch.h"

#include <criterion/criterion.h>
#include <tamis.h>

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

// Newer than some distributions' headers. The second came with PAGEMAP_SCAN, in Linux 6.7.
enum { USER_MODE_ONLY = 1, FEATURE_WP_ASYNC = 1 << 15 };

static void skip_unless_kernel_tracks_writes(void)
{
    struct uffdio_api api = {.api = UFFD_API, .features = FEATURE_WP_ASYNC};
    int faults = (int)syscall(SYS_userfaultfd, USER_MODE_ONLY);
    if (faults < 0 || ioctl(faults, UFFDIO_API, &api) != 0 ||
        access("/proc/self/pagemap", R_OK) != 0)
        cr_skip_test("the kernel does not track writes here");
    close(faults);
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
