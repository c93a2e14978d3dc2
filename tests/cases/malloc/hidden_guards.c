// Guard pages in a block are not read even if the kernel will not say where they are, as Linux 6.13
// will not, and what lies between them holds objects. An older kernel makes no such guards.
// cc: gcc -fno-builtin -Wl,--no-as-needed,--undefined=malloc -ltamis-malloc
// needs: kernel
#include "../sandbox.h"
#include "blocks.h"

#include <sys/mman.h>

enum { INSTALL_GUARD = 102 };

// Has guards at both ends, and just below the slots that it returns.
static slot *guarded_block(size_t pages)
{
    size_t page = (size_t)getpagesize();
    char *block = must(aligned_alloc(page, pages * page));
    char *middle = block + pages / 2 * page;
    madvise(block, page, INSTALL_GUARD);
    madvise(middle - 3 * page, 3 * page, INSTALL_GUARD);
    madvise(block + (pages - 1) * page, page, INSTALL_GUARD);
    return (slot *)middle;
}

static void check_blocks(slot *small, slot *large)
{
    struct batch *in_small = hold("a run of pages with guards", small, HELD);
    struct batch *in_large = hold("a mapping with guards", large, HELD);
    collect();
    check_held(in_small, small);
    check_held(in_large, large);
}

int main(void)
{
    GC_INIT();
    slot *small = guarded_block(16);
    slot *large = guarded_block(2000);
    // The scan for guards, the page map's entries, and the question of whether guards can exist.
    const int calls[] = {SYS_ioctl, SYS_pread64, SYS_madvise};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        forbid(calls[i], SECCOMP_RET_ERRNO | EINVAL);
        check_blocks(small, large);
    }
    return pass();
}
