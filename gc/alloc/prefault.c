#include "gc/alloc/prefault.h"

#include "gc/heap/bitmap.h"
#include "gc/heap/huge.h"
#include "gc/heap/pages.h"
#include "gc/mark/workers.h"
#include "gc/os/lock.h"
#include "gc/os/memory.h"
#include "gc/os/system.h"
#include "roots/threads/lifetime.h"

// A smaller heap has too few faults to be worth a thread.
#define LEAST_HEAP_BYTES (32 * TAM_MIB)
#define IDLE_NS (2 * TAM_NS_PER_S)

// Clearing a huge page can take longer than filling one, so a lead of one is not enough.
enum { CHUNKS_AHEAD = 2 };

enum { ABSENT, WANTED, RUNNING };

// Both atomic. A lost or late request costs nothing but the faults.
static uint32_t request; // A futex: the chunk to stop before, times 4, plus how many to touch.
static unsigned thread_state;

static void touch_requested_chunks(void *unused)
{
    (void)unused;
    tam_huge_collapse_oldest();
    for (uint32_t served = 0;;) {
        uint32_t wanted = __atomic_load_n(&request, __ATOMIC_RELAXED);
        if (wanted == served && !tam_futex_wait(&request, served, IDLE_NS))
            break;
        // The farthest first: the allocator may already be waiting for the nearest itself.
        for (size_t i = 1; wanted != served && i <= wanted % 4; i++)
            tam_os_populate(tam_page_address((wanted / 4 - i) * TAM_CHUNK_PAGES), TAM_CHUNK_BYTES);
        served = wanted;
    }
    __atomic_store_n(&thread_state, ABSENT, __ATOMIC_RELAXED);
}

void tam_prefault_after(size_t page, size_t expected_bytes)
{
    size_t first = page / TAM_CHUNK_PAGES + 1;
    size_t end =
        tam_min(page + expected_bytes / TAM_PAGE, (first + CHUNKS_AHEAD) * TAM_CHUNK_PAGES);
    end = tam_min(end, tam_space_pages());
    if (tam_footprint.resident < LEAST_HEAP_BYTES || end / TAM_CHUNK_PAGES == request / 4)
        return;
    // A large object's pages may be meant to stay untouched.
    size_t last =
        tam_bitmap_find(TAM_BITMAP_FREE, false, first * TAM_CHUNK_PAGES, end) / TAM_CHUNK_PAGES;
    if (last <= first || last == request / 4 || tam_workers_count() < 2)
        return;
    __atomic_store_n(&request, (uint32_t)(last * 4 + (last - first)), __ATOMIC_RELAXED);
    unsigned state = ABSENT;
    if (!__atomic_compare_exchange_n(&thread_state, &state, WANTED, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED))
        tam_futex_wake(&request, 1);
}

void tam_prefault_start(void)
{
    unsigned state = WANTED;
    if (tam_unlikely(__atomic_load_n(&thread_state, __ATOMIC_RELAXED) == WANTED) &&
        __atomic_compare_exchange_n(&thread_state, &state, RUNNING, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED))
        tam_thread_start_internal(touch_requested_chunks, NULL); // A failure is not retried.
}

void tam_prefault_forget_in_child(void)
{
    thread_state = ABSENT;
}
