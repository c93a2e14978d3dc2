#include "gc/heap/huge.h"

#include "gc/heap/bitmap.h"
#include "gc/os/memory.h"

enum {
    SMALL_HEAP_CHUNKS = 8, // A short program should meet no huge page.
    CHUNKS_PER_HUGE_STATES = TAM_GRANULE,
    // Each change of advice splits a mapping, and a process may have only 65,530.
    MOST_CHANGES = 8192,
};

// Large objects may be meant to stay mostly untouched. So some are put on small pages as a probe,
// and if the process then grows by about their size, several times as much may go on huge ones.
#define PROBE_BYTES (2 * TAM_MIB)
enum { CREDIT_PER_PROBED_BYTE = 8 };

static struct {
    size_t bytes;         // Put on small pages since the probe began.
    size_t process_bytes; // The process's peak when it began.
    size_t other_bytes;   // The heap's resident bytes then, plus all put on huge pages since.
    size_t credit;
} probe;

static size_t changes;

static void advise(size_t chunk, size_t end, bool huge)
{
    tam_os_advise_huge_pages(tam_page_address(chunk * TAM_CHUNK_PAGES),
                             (end - chunk) * TAM_CHUNK_BYTES, huge);
    for (size_t i = chunk; i < end; i++)
        if (tam_space.chunks[i].small_paged == huge)
            tam_space.chunks[i].small_paged = !huge;
}

static void advise_states(size_t chunk, size_t end, bool huge)
{
    size_t chunk_states = TAM_CHUNK_BYTES / TAM_GRANULE;
    if (chunk < end)
        tam_os_advise_huge_pages(tam_space.states + chunk * chunk_states,
                                 (end - chunk) * chunk_states, huge);
}

void tam_huge_note_mapped(size_t page, size_t end_page)
{
    size_t chunk = page / TAM_CHUNK_PAGES;
    size_t end = end_page / TAM_CHUNK_PAGES;
    size_t middle = tam_min(tam_max(chunk, SMALL_HEAP_CHUNKS), end);
    if (chunk < middle)
        advise(chunk, middle, false);
    if (middle < end)
        advise(middle, end, true);
    middle = tam_min(tam_max(chunk, CHUNKS_PER_HUGE_STATES), end);
    advise_states(chunk, middle, false);
    advise_states(middle, end, true);
}

static void use_small_pages(size_t chunk, size_t end)
{
    while (chunk < end && tam_space.chunks[chunk].small_paged)
        chunk++;
    if (chunk == end)
        return;
    // Extending a stretch of small pages costs no mapping.
    if (chunk && !tam_space.chunks[chunk - 1].small_paged && ++changes > MOST_CHANGES)
        return;
    advise(chunk, end, false);
    advise_states(chunk, end, false);
}

static bool is_resident_anywhere(size_t chunk)
{
    size_t end = (chunk + 1) * TAM_CHUNK_PAGES;
    return tam_bitmap_find(TAM_BITMAP_RESIDENT, true, chunk * TAM_CHUNK_PAGES, end) < end;
}

// A chunk that is given back whole attracts nothing, and keeps its advice.
void tam_huge_note_released(size_t page, size_t end)
{
    size_t first = page / TAM_CHUNK_PAGES;
    size_t last = (end - 1) / TAM_CHUNK_PAGES;
    if (is_resident_anywhere(first))
        use_small_pages(first, first + 1);
    if (is_resident_anywhere(last))
        use_small_pages(last, last + 1);
}

static void judge_probe(size_t resident)
{
    size_t process_bytes = tam_os_peak_resident_bytes();
    size_t others = tam_saturating_sub(resident, probe.other_bytes + probe.bytes);
    size_t grown = tam_saturating_sub(process_bytes, probe.process_bytes);
    if (grown >= others + probe.bytes / 2)
        probe.credit += CREDIT_PER_PROBED_BYTE * probe.bytes;
    probe.bytes = 0;
}

void tam_huge_note_large(struct tam_grant grant)
{
    size_t bytes = (grant.pages - (grant.stale_end - grant.stale_begin)) * TAM_PAGE;
    if (!bytes)
        return;
    size_t resident = tam_saturating_sub(tam_footprint.resident, bytes);
    if (probe.bytes >= PROBE_BYTES)
        judge_probe(resident);
    if (bytes <= probe.credit) {
        probe.credit -= bytes;
        return;
    }
    if (!probe.bytes) {
        probe.process_bytes = tam_os_peak_resident_bytes();
        probe.other_bytes = resident;
    }
    probe.bytes += bytes;
    size_t first = (grant.page + TAM_CHUNK_PAGES - 1) / TAM_CHUNK_PAGES;
    use_small_pages(first, tam_max((grant.page + grant.pages - 1) / TAM_CHUNK_PAGES + 1, first));
}

void tam_huge_collapse_oldest(void)
{
    static bool done;
    if (__atomic_exchange_n(&done, true, __ATOMIC_RELAXED))
        return;
    for (size_t chunk = 0; chunk < SMALL_HEAP_CHUNKS; chunk++) {
        tam_lock(&tam_heap_lock);
        advise(chunk, chunk + 1, true);
        tam_unlock(&tam_heap_lock);
        tam_os_collapse(tam_page_address(chunk * TAM_CHUNK_PAGES), TAM_CHUNK_BYTES);
    }
    advise_states(0, CHUNKS_PER_HUGE_STATES, true);
    tam_os_collapse(tam_space.states, TAM_CHUNK_BYTES);
}
