// The page allocator, against a plain array.
#include "gc/heap/pages.h"

#include <criterion/criterion.h>
#include <string.h>

enum { MOST_PAGES = 1 << 17, HOLDERS = 300 };

static bool taken[MOST_PAGES] = {true};

static void hold_lock(void)
{
    tam_lock(&tam_heap_lock);
}

TestSuite(pages, .init = hold_lock);

static struct tam_grant take(size_t count)
{
    return tam_pages_take(count, count);
}

static size_t lowest_fit(size_t count)
{
    size_t run = 0;
    size_t page = 0;
    while (run < count)
        run = taken[page++] ? 0 : run + 1;
    return page - count;
}

Test(pages, a_request_gets_the_lowest_run_that_fits, .timeout = 60)
{
    struct {
        size_t page, count;
    } held[HOLDERS] = {0};
    uint64_t random = 1;
    for (int step = 0; step < 5000; step++) {
        size_t i = tam_random(&random) % HOLDERS;
        tam_pages_give(held[i].page, held[i].count);
        memset(&taken[held[i].page], false, held[i].count);
        size_t count = 1 + tam_random(&random) % (1U << tam_random(&random) % 12);
        size_t page = take(count).page;
        cr_assert_eq(page, lowest_fit(count), "step %d, %zu pages", step, count);
        memset(&taken[page], true, count);
        held[i].page = page;
        held[i].count = count;
    }
}

// Each piece joins a run of many chunks, whose bounds the failed searches keep lowering.
Test(pages, a_run_that_is_freed_in_pieces_is_found_whole)
{
    enum { PIECE = 37, PIECES = 1000 };
    size_t first = take((size_t)PIECE * (PIECES + 1)).page;
    for (size_t freed = 1; freed <= PIECES; freed++) {
        tam_pages_give(first + (freed - 1) * PIECE, PIECE);
        if (freed % 97)
            continue;
        cr_assert_eq(take(freed * PIECE).page, first);
        tam_pages_give(first, freed * PIECE);
        cr_assert_neq(take(freed * PIECE + 1).page, first);
    }
}

Test(pages, only_pages_that_were_not_given_back_are_stale)
{
    struct tam_grant fresh = take(1024);
    cr_assert_geq(fresh.stale_begin, fresh.stale_end);
    memset(tam_page_address(fresh.page), 1, (size_t)1024 * TAM_PAGE);
    tam_pages_give(fresh.page, 1024);
    tam_pages_release_above(0, TAM_MIB);

    struct tam_grant again = take(1024);
    cr_assert_eq(again.page, fresh.page);
    cr_assert_eq(again.stale_begin, again.page);
    cr_assert_lt(again.stale_end, again.page + 512);
    cr_assert_eq(tam_page_address(again.stale_end)[-1], 1);
    cr_assert_eq(tam_page_address(again.stale_end)[0], 0);
}
