#include "gc/heap/huge.h"

#include "gc/heap/bitmap.h"
#include "gc/os/memory.h"
#include "gc/os/system.h"

enum {
    CHUNKS_PER_HUGE_STATES = TAM_GRANULE,
    // Each change of advice splits a mapping, and a process may have only 65,530.
    MOST_CHANGES = 8192,
};

// A huge page is filled in about a tenth of this. But a virtual machine may have handed its free
// huge pages back to the host, and kept only small ones, which are then several times as cheap.
#define SLOW_FILL_NS TAM_NS_PER_MS
enum { SMALL_FILLS_PER_TRIAL = 64, HUGE_FILLS_PER_TRIAL = 8 };

// Written only by the helper that is filling a chunk. Atomic.
static bool avoids_huge_pages;

static size_t changes;
static size_t huge_states_end; // The last huge page of the states that has been asked for.

static bool is_huge(size_t chunk)
{
    return tam_space.chunks[chunk].is_huge;
}

static void advise(size_t chunk, size_t end, bool huge)
{
    tam_assert_held(&tam_heap_lock);
    while (chunk < end && is_huge(chunk) == huge)
        chunk++;
    // Extending a stretch costs no mapping.
    if (chunk >= end || (chunk && is_huge(chunk - 1) != huge && ++changes > MOST_CHANGES))
        return;
    tam_os_advise_huge_pages(tam_page_address(chunk * TAM_CHUNK_PAGES),
                             (end - chunk) * TAM_CHUNK_BYTES, huge);
    for (; chunk < end; chunk++)
        tam_space.chunks[chunk].is_huge = huge;
}

void tam_huge_prefer(size_t chunk, size_t end)
{
    advise(chunk, end, !__atomic_load_n(&avoids_huge_pages, __ATOMIC_RELAXED));
}

void tam_huge_note_mapped(size_t page, size_t end)
{
    tam_os_advise_huge_pages(tam_page_address(page), (end - page) * TAM_PAGE, false);
}

// The states of the chunks that come after those described by the same huge page as this one.
static void fill_later_states(size_t chunk)
{
    size_t group = chunk / CHUNKS_PER_HUGE_STATES + 1;
    // Early in this group, so that allocation does not get there first.
    if (group <= huge_states_end ||
        chunk % CHUNKS_PER_HUGE_STATES > CHUNKS_PER_HUGE_STATES * 2 / 3 ||
        tam_space.bytes < CHUNKS_PER_HUGE_STATES * TAM_CHUNK_BYTES)
        return;
    huge_states_end = group;
    uint8_t *states = tam_space.states + group * TAM_CHUNK_BYTES;
    tam_os_advise_huge_pages(states, TAM_CHUNK_BYTES, true);
    __atomic_fetch_or(states + TAM_CHUNK_BYTES - 1, 0, __ATOMIC_RELAXED);
}

// Small pages are used for as long as they are the faster, and huge ones are tried now and then.
static void choose_size(bool was_huge, uint64_t fill_ns)
{
    static uint64_t huge_ns;
    static unsigned fills_to_trial;
    fills_to_trial -= fills_to_trial > 0;
    bool avoids;
    if (was_huge) {
        huge_ns = fill_ns;
        avoids = fill_ns > SLOW_FILL_NS && !fills_to_trial;
        fills_to_trial = avoids ? SMALL_FILLS_PER_TRIAL : fills_to_trial;
    } else {
        avoids = fill_ns < huge_ns && fills_to_trial;
        fills_to_trial = fill_ns < huge_ns ? fills_to_trial : HUGE_FILLS_PER_TRIAL;
    }
    __atomic_store_n(&avoids_huge_pages, avoids, __ATOMIC_RELAXED);
}

// By a touch, which unlike a system call for it does not keep other threads from mapping memory.
void tam_huge_fill(size_t chunk)
{
    tam_lock_seizably(&tam_heap_lock);
    tam_huge_prefer(chunk, chunk + 1);
    bool huge = is_huge(chunk);
    tam_unlock(&tam_heap_lock);
    uint64_t began_ns = tam_now_ns();
    volatile char *begin = tam_page_address(chunk * TAM_CHUNK_PAGES);
    for (size_t offset = 0; offset < TAM_CHUNK_BYTES; offset += TAM_PAGE)
        begin[offset] = 0;
    choose_size(huge, tam_now_ns() - began_ns);
    if (huge)
        fill_later_states(chunk);
}

void tam_huge_note_released(size_t page, size_t end)
{
    size_t first = page / TAM_CHUNK_PAGES;
    size_t last = (end - 1) / TAM_CHUNK_PAGES;
    advise(first, last + 1, false);
    size_t group = first / CHUNKS_PER_HUGE_STATES;
    size_t groups = tam_min(last / CHUNKS_PER_HUGE_STATES, huge_states_end) + 1;
    if (group < groups && group <= huge_states_end)
        tam_os_advise_huge_pages(tam_space.states + group * TAM_CHUNK_BYTES,
                                 (groups - group) * TAM_CHUNK_BYTES, false);
}
