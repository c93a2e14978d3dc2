// Free pages leave the working set and come back as zeros, and reading memory that has just gone
// does not crash.
#include "gc/os/memory.h"
#include "roots/stacks/peek.h"
#include "tests/support/batch.h"

#include <windows.h>

#include <psapi.h>

enum { BLOCKS = 256 };

static size_t working_set(void)
{
    PROCESS_MEMORY_COUNTERS counters;
    CHECK(GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters), "no counters");
    return counters.WorkingSetSize;
}

OUTLINE void fill(slot *blocks)
{
    for (size_t i = 0; i < BLOCKS; i++) {
        char *block = blocks[i] = GC_malloc(MIB);
        CHECK(block && !block[0] && memcmp(block, block + 1, MIB - 1) == 0, "a block is not zeros");
        memset(block, 1, MIB);
    }
}

static void check_release(void)
{
    static slot blocks[BLOCKS];
    fill(blocks);
    size_t full = working_set();
    drop(blocks, BLOCKS);
    scrub();
    GC_gcollect_and_unmap();
    CHECK(working_set() + BLOCKS / 2 * MIB < full, "the working set went from %zu to %zu", full,
          working_set());
    fill(blocks);
}

static void check_unmapping_in_parts(void)
{
    size_t before = tam_os_mapped_bytes();
    char *begin = tam_os_map(3 * MIB);
    MEMORY_BASIC_INFORMATION region;
    tam_os_unmap(begin, MIB);
    tam_os_unmap(begin + 2 * MIB, MIB);
    CHECK(!tam_is_readable(begin) && tam_readable_bytes(begin + MIB, 2 * MIB) == MIB,
          "wrong parts");
    tam_os_unmap(begin + MIB, MIB);
    VirtualQuery(begin, &region, sizeof region);
    CHECK(region.State == MEM_FREE && tam_os_mapped_bytes() == before, "a reservation is left");
}

// A series remembers what was readable, so this is what a race with another thread looks like.
static void check_peek(void)
{
    size_t page = tam_os_page_size();
    char *begin = tam_os_map(2 * page);
    tam_word copy[2];
    tam_peek_begin_series();
    CHECK(tam_peek(copy, begin, sizeof copy), "readable memory was not read");
    tam_os_unmap(begin + page, page);
    size_t bytes = tam_peek_some(copy, begin + page - sizeof *copy, sizeof copy);
    tam_peek_end_series();
    CHECK(bytes == sizeof *copy, "%zu bytes were read", bytes);
}

int main(void)
{
    check_unmapping_in_parts();
    check_peek();
    check_release();
}
