#include "gc/alloc/prefault.h"

#include "gc/cycle/schedule.h"
#include "gc/heap/bitmap.h"
#include "gc/heap/huge.h"
#include "gc/heap/vacancies.h"
#include "gc/mark/dirty.h"
#include "gc/mark/work.h"
#include "gc/mark/workers.h"
#include "gc/os/delay.h"

// A short program should meet no huge page, and no thread.
#define LEAST_HEAP_BYTES (32 * TAM_MIB)
// Filling a huge page can take longer than using one up, so a lead of one is not enough.
#define LEAD_BYTES (3 * TAM_CHUNK_BYTES)

enum { CHUNKS_SEARCHED = 8 };

// Guarded by the heap lock.
static size_t next_chunk;     // Where the search for one to fill begins.
static size_t withheld_chunk; // The one that is being filled, or 0.

static bool wants_helpers; // Atomic.

// Only memory that will be used before the next collection is worth having.
static size_t room_to_fill(void)
{
    return tam_max(tam_schedule_room(), tam_load_relaxed(GC_dont_gc) ? LEAD_BYTES : 0);
}

static bool is_wanted(void)
{
    size_t spare = tam_footprint.resident - tam_footprint.used;
    return tam_footprint.resident >= LEAST_HEAP_BYTES && spare < LEAD_BYTES &&
           spare + tam_vacant_bytes + TAM_CHUNK_BYTES <= room_to_fill() &&
           tam_footprint.resident + LEAD_BYTES < tam_footprint.limit &&
           !tam_schedule.pacer.is_squeezed && !withheld_chunk;
}

// 0 if there is none near.
static size_t find_untouched(size_t chunk)
{
    size_t end = tam_min(chunk + CHUNKS_SEARCHED, tam_space_pages() / TAM_CHUNK_PAGES);
    for (; chunk < end; chunk++)
        if (tam_pages_are_untouched(chunk))
            return chunk;
    return 0;
}

// A child that seizes the lock loses the use of a chunk that was being withheld or restored.
static size_t withhold_next_chunk(void)
{
    TAM_SEIZABLE_SCOPE(&tam_heap_lock);
    tam_hand_over_point();
    size_t chunk = is_wanted() ? find_untouched(next_chunk) : 0;
    if (!chunk)
        return 0;
    tam_pages_withhold(chunk);
    tam_compiler_barrier();
    return withheld_chunk = chunk;
}

static void fill_a_chunk(void)
{
    size_t chunk = withhold_next_chunk();
    if (!chunk)
        return;
    tam_huge_fill(chunk);
    TAM_SEIZABLE_SCOPE(&tam_heap_lock);
    withheld_chunk = 0;
    tam_compiler_barrier();
    tam_pages_restore(chunk);
    tam_work_send_on_errand(fill_a_chunk);
}

void tam_prefault_after(size_t page)
{
    tam_assert_held(&tam_heap_lock);
    if (tam_likely(!is_wanted()))
        return;
    size_t chunk = page / TAM_CHUNK_PAGES + 1;
    if (tam_workers_count() > 1) {
        // Holes may be given out far below where the heap grows. No helper is woken for those.
        if (!tam_pages_reserve(CHUNKS_SEARCHED * TAM_CHUNK_BYTES) || !find_untouched(chunk))
            return;
        next_chunk = chunk;
        tam_dirty_follow_growth();
        tam_work_send_on_errand(fill_a_chunk);
        __atomic_store_n(&wants_helpers, true, __ATOMIC_RELAXED);
    } else if (chunk < tam_space_pages() / TAM_CHUNK_PAGES) {
        tam_huge_prefer(chunk, chunk + 1);
    }
}

void tam_prefault_start(void)
{
    if (tam_unlikely(__atomic_load_n(&wants_helpers, __ATOMIC_RELAXED)) &&
        __atomic_exchange_n(&wants_helpers, false, __ATOMIC_RELAXED))
        tam_workers_start();
}

void tam_prefault_forget_in_child(void)
{
    TAM_HEAP_LOCK_SCOPE();
    if (withheld_chunk)
        tam_pages_restore(withheld_chunk);
    withheld_chunk = 0;
}
