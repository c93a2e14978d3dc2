#include "gc/alloc/bins.h"

#include "gc/alloc/ledger.h"
#include "gc/os/slab.h"

static struct tam_slab slab = {.size = sizeof(struct tam_bins)};
static struct tam_bins *given_up;

void tam_bins_make_mine(void)
{
    struct tam_cache *cache = tam_cache_mine();
    if (!cache || tam_load_relaxed(cache->bins))
        return;
    TAM_LOCK_SCOPE();
    cache->bins = tam_slab_take(&slab);
}

void tam_bins_give_up(struct tam_cache *cache)
{
    tam_assert_held(&tam_collector_lock);
    if (!cache->bins)
        return;
    cache->bins->next = given_up;
    cache->bins->collection = GC_gc_no;
    given_up = cache->bins;
    tam_store_relaxed(cache->bins, NULL);
}

// Returns whether it has finished. Long cells go first, as they give most room for the time.
static bool drop_cells(struct tam_bins *bins, unsigned spared_class, size_t *allowance)
{
    // What is counted is refunded to the budget, which must be the one that paid for the cells.
    bool counts = bins->collection == GC_gc_no;
    for (unsigned size_class = TAM_CLASSES - 1; size_class > 0; size_class--) {
        size_t bytes = tam_class_bytes(size_class);
        for (unsigned kind = 0; kind < TAM_PLAIN_KINDS && size_class != spared_class; kind++) {
            for (struct tam_bin *bin = &bins->of[kind][size_class]; bin->first; --*allowance) {
                if (!*allowance)
                    return false;
                tam_cell_drop(tam_bin_unlink(bin, bytes), bytes);
                tam_ledger.dropped += counts ? bytes : 0;
            }
        }
    }
    return true;
}

// A thread that is in an edit uses only the bin of that cell's class.
static void drop_all_but_edited(struct tam_bins *bins, const void *cell)
{
    unsigned spared = tam_cell_class(tam_granule_of(cell), tam_state_load(cell));
    drop_cells(bins, spared, &(size_t){SIZE_MAX});
}

void tam_bins_take_from_threads(bool all)
{
    for (struct tam_cache *cache = tam_caches; cache; cache = cache->next) {
        if (!cache->bins)
            continue;
        size_t reused = tam_bins_ever_reused(cache);
        const void *edited = tam_load_relaxed(cache->editing);
        if (!edited && (all || reused == cache->reused_at_pause))
            tam_bins_give_up(cache);
        else if (all)
            drop_all_but_edited(cache->bins, edited);
        cache->reused_at_pause = reused;
    }
}

void tam_bins_drop_cells(size_t most)
{
    enum { CELLS_PER_SET = 16 }; // What looking through a set costs.
    tam_assert_held(&tam_collector_lock);
    if (given_up)
        tam_sweep_dismiss_helpers();
    while (given_up && most && drop_cells(given_up, TAM_CLASS_LARGE, &most)) {
        struct tam_bins *empty = given_up;
        given_up = empty->next;
        tam_slab_give(&slab, empty);
        most = tam_saturating_sub(most, CELLS_PER_SET);
    }
}

static void count(const struct tam_bins *bins, struct tam_census *census)
{
    for (unsigned kind = 0; bins && kind < TAM_PLAIN_KINDS; kind++) {
        size_t *bytes = tam_kind_is_leaf(&tam_kinds[kind]) ? &census->leaf : &census->scanned;
        for (unsigned size_class = 1; size_class < TAM_CLASSES; size_class++)
            *bytes += tam_load_relaxed(bins->of[kind][size_class].bytes);
    }
}

struct tam_census tam_bins_census(void)
{
    tam_assert_held(&tam_collector_lock);
    struct tam_census census = {0};
    for (const struct tam_cache *cache = tam_caches; cache; cache = cache->next)
        count(cache->bins, &census);
    for (const struct tam_bins *bins = given_up; bins; bins = bins->next)
        count(bins, &census);
    return census;
}

bool tam_bins_have_cells_to_drop(void)
{
    return given_up;
}
