#include "gc/mark/old_runs.h"

#include "gc/heap/bitmap.h"

// A call that changes protection interrupts every running thread, which costs as much as about this
// many faults. So shorter runs of pages are not worth a call, nor shorter gaps two.
enum { LEAST_RUN_PAGES = 16 };

// Returns the end of the stretch from this full page on that gains most by protection. A page with
// room costs a fault when it is filled, which is about twice what skipping a full one saves.
static size_t best_end_from(size_t page, size_t last, ptrdiff_t *best_gain)
{
    size_t best_end = page;
    ptrdiff_t gain = *best_gain = 0;
    TAM_FOR_EACH_RUN (TAM_BITMAP_FULL, run, run_end, page, last) {
        gain -= 2 * (ptrdiff_t)(run - page);
        if (gain < 0 || run - page >= LEAST_RUN_PAGES)
            break;
        TAM_FOR_EACH_RUN (TAM_BITMAP_SCANNABLE, part, part_end, run, run_end)
            gain += (ptrdiff_t)(part_end - part);
        page = run_end;
        if (gain > *best_gain) {
            *best_gain = gain;
            best_end = run_end;
        }
    }
    return best_end;
}

size_t tam_next_old_run(size_t *page, size_t last)
{
    while ((*page = tam_bitmap_find(TAM_BITMAP_SCANNABLE, true, *page, last)) < last) {
        size_t full = tam_bitmap_find(TAM_BITMAP_FULL, true, *page, last);
        ptrdiff_t gain = 0;
        size_t end = full > *page ? full : tam_max(best_end_from(*page, last, &gain), *page + 1);
        if (gain >= LEAST_RUN_PAGES)
            return tam_bitmap_rewind(TAM_BITMAP_SCANNABLE, false, *page, end);
        *page = end;
    }
    return last;
}
