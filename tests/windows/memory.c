// Free pages leave the working set and come back as zeros, no mapping replaces another, and reading
// memory that has just gone does not crash.
#include "gc/os/memory.h"
#include "roots/stacks/peek.h"
#include "tests/support/batch.h"

#include <windows.h>

#include <errno.h>
#include <psapi.h>
#include <tamis.h>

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

// The pool's large blocks go round their addresses, and rely on being told which are taken.
static void check_taken_places(void)
{
    char *blocks[] = {tamis_pool_alloc(64 * MIB), GC_malloc_atomic(64 * MIB)};
    for (size_t i = 0; i < 2; i++) {
        char *inside = (char *)tam_align_up((uintptr_t)blocks[i], MIB);
        CHECK(blocks[i] && tam_os_map_at(inside, MIB, TAM_MAP_TABLE) == EEXIST,
              "a block was mapped over");
    }
    tamis_pool_free(blocks[0]);
    GC_free(blocks[1]);
}

static void check_pool_addresses_are_released(void)
{
    char *block = tamis_pool_alloc(512 * MIB);
    CHECK(block, "no memory");
    tamis_pool_free(block);
    GC_gcollect_and_unmap();
    MEMORY_BASIC_INFORMATION region;
    VirtualQuery(block, &region, sizeof region);
    CHECK(region.State == MEM_FREE, "a freed block's addresses are still reserved");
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
    check_taken_places();
    check_pool_addresses_are_released();
}
