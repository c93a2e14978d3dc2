// Allocation that needs more space from the heap, and perhaps a collection first.
#include "gc/alloc/allocate.h"

#include "gc/alloc/commons.h"
#include "gc/alloc/edit.h"
#include "gc/alloc/ledger.h"
#include "gc/alloc/prefault.h"
#include "gc/cycle/cycle.h"
#include "gc/cycle/events.h"
#include "gc/cycle/finalize.h"
#include "gc/cycle/pace.h"
#include "gc/cycle/pause.h"
#include "gc/heap/density.h"
#include "gc/heap/large.h"
#include "gc/mark/dirty.h"
#include "gc/os/litter.h"
#include "gc/process/init.h"

// While a sweep is under way, this many pages are swept for each that is asked for. So the heap
// grows by little for want of room that the sweep has yet to find.
enum { SWEPT_PER_PAGE = 64 };
// Each claim is also a chance to move a collection on. With more threads the claims grow, so that
// all of them together visit the heap lock about as often as one would.
enum { CLAIMED_PAGES_PER_THREAD = 32 };

// One request on its way.
struct need {
    const struct tam_request *request;
    unsigned size_class;
    size_t bytes; // Of the cell and what aligning it may skip, or of the pages.
    bool is_met;
    bool has_collected;
    struct tam_supply *supply; // For a cell: the thread's own, or that of the commons.
    bool is_common;
    struct tam_run *run;    // Where a cell now fits.
    void *cell;             // Or the cell itself, from the commons.
    struct tam_grant grant; // Or the pages.
};

static void sweep_for(size_t bytes)
{
    tam_sweep_step(tam_max(TAM_SWEEP_STEP_PAGES, SWEPT_PER_PAGE * (bytes / TAM_PAGE)));
}

// What threads hold and do not use is lost to the others, so it is kept to a share of the room. A
// busy thread may have more than its part of that, for as long as idle ones leave it.
static size_t most_pages_to_claim(void)
{
    // A program that is slowed by faults takes milliseconds to fill a claim of the usual size.
    if (__atomic_load_n(&tam_cycle.is_closing, __ATOMIC_RELAXED) && !GC_dont_gc)
        return 1;
    size_t room =
        tam_min(tam_schedule.pacer.budget,
                tam_saturating_sub(tam_footprint.limit, tam_footprint.used - tam_vacant_bytes));
    size_t share = room / TAM_PAGE / 16;
    size_t threads = __atomic_load_n(&tam_cache_count, __ATOMIC_RELAXED);
    size_t surplus = tam_runs.pages - tam_runs.owners;
    size_t pages = tam_max(share / threads, tam_saturating_sub(share, surplus) / 4);
    return tam_max(tam_min(pages, CLAIMED_PAGES_PER_THREAD * threads), 1);
}

static bool claim_for_run(struct tam_run *run, size_t bytes)
{
    tam_schedule_refund(tam_cache_abandon_run(run));
    tam_cache_note_newest(NULL);
    tam_cache_post_totals(tam_my_cache);
    size_t most_pages = most_pages_to_claim();
    sweep_for(tam_max(bytes, tam_min(run->claim_pages, most_pages) * TAM_PAGE));
    size_t claimed = tam_run_claim(run, bytes, most_pages, tam_schedule_room());
    tam_schedule_count_claim(claimed);
    if (claimed)
        tam_prefault_after(run->stretches[run->stretch_count - 1].page);
    return claimed;
}

static void expect_writes(const struct tam_run *run)
{
    for (size_t i = 0; i < run->stretch_count;) {
        size_t page = run->stretches[i].page;
        size_t end = page;
        for (; i < run->stretch_count && run->stretches[i].page == end; i++)
            end += run->stretches[i].pages;
        tam_dirty_expect_writes(page, end);
    }
}

static void claim_pages(struct need *need)
{
    const struct tam_request *request = need->request;
    sweep_for(need->bytes);
    need->grant = tam_large_claim(request->kind, need->bytes / TAM_PAGE, request->alignment);
    need->is_met = need->grant.page;
    if (!need->is_met)
        return;
    tam_schedule_count_claim(need->bytes);
    if (tam_density_is_high())
        tam_prefault_after(need->grant.page + need->grant.pages);
    if (tam_kinds[request->kind].uncollectable)
        GC_non_gc_bytes += need->bytes;
}

static void *take_cell(const struct need *need)
{
    tam_run_align(need->run, tam_max(need->request->alignment, 1));
    return tam_take_from_run(tam_my_cache, need->run, need->size_class,
                             tam_class_bytes(need->size_class));
}

// With the heap lock held. Any hole will do for a cell, however many others are passed over.
static void meet_at_once(struct need *need, enum tam_tier tier)
{
    if (need->size_class == TAM_CLASS_LARGE) {
        claim_pages(need);
        return;
    }
    need->run = &need->supply->runs[tier];
    while (!(need->is_met = tam_run_find(need->run, need->bytes, true) == TAM_FOUND))
        if (!claim_for_run(need->run, need->bytes))
            return;
    if (need->is_common)
        need->cell = take_cell(need);
}

// The last try, with the heap lock held.
static void scavenge(void *need)
{
    tam_sweep_finish();
    meet_at_once(need, TAM_TIER_SHORT);
}

// A thread takes its room before it lets go of the locks, so that no other can use it up first.
// Finalizers run only if that fails, as they may allocate from the same runs. What they let go of
// takes another collection to free.
static bool meet_at_all_costs(struct need *need)
{
    tam_lock(&tam_heap_lock);
    scavenge(need);
    tam_unlock(&tam_heap_lock);
    bool ran_finalizers = false;
    for (size_t tries = 0; !need->is_met && tries <= GC_max_retries + ran_finalizers; tries++) {
        if (!tam_collect_for_room(scavenge, need))
            break;
        need->has_collected = true;
        if (!need->is_met)
            ran_finalizers |= tam_finalize_or_notify();
    }
    return need->is_met;
}

// For what the thread's own runs do not serve.
static bool meet_under_lock(struct need *need)
{
    if (tam_pace_is_due(need->bytes))
        tam_pace(need->bytes);
    tam_lock(&tam_heap_lock);
    meet_at_once(need, tam_first_tier(need->size_class, false));
    tam_unlock(&tam_heap_lock);
    return need->is_met || meet_at_all_costs(need);
}

static bool take_from_commons(struct need *need)
{
    need->supply = tam_cache_supply(&tam_commons, need->request->kind);
    need->is_common = true;
    tam_commons_count(tam_my_cache, need->bytes);
    return need->supply && meet_under_lock(need);
}

// Returns false if memory is exhausted. Finalizers may use the same runs, so after each chance for
// them to run the search starts afresh.
static bool find_cell(struct need *need, struct tam_cache *cache)
{
    if (!cache->supplies[need->request->kind] && tam_commons_must_serve(cache))
        return take_from_commons(need);
    struct tam_supply *supply = need->supply = tam_cache_supply(cache, need->request->kind);
    if (!supply)
        return false;
    enum tam_tier first = tam_first_tier(need->size_class, need->request->is_brief);
    bool paced = false;
    for (struct tam_run *run = NULL;;) {
        run = run ? run : &supply->runs[first];
        enum tam_finding finding = tam_run_find(run, need->bytes, false);
        if (finding == TAM_FOUND) {
            need->run = run;
            return true;
        }
        if (finding == TAM_TOO_FINE) {
            run++;
        } else if (!run->stretch_count && tam_commons_must_serve(cache)) {
            return take_from_commons(need);
        } else if (!paced && tam_pace_is_due(need->bytes)) {
            tam_pace(need->bytes);
            paced = true;
            run = NULL;
        } else {
            tam_lock(&tam_heap_lock);
            bool claimed = claim_for_run(run, need->bytes);
            tam_unlock(&tam_heap_lock);
            if (!claimed)
                return meet_at_all_costs(need);
            tam_hand_over_point();
            expect_writes(run);
        }
    }
}

static void *reuse_cell(struct tam_cache *cache, const struct need *need)
{
    unsigned kind = need->request->kind;
    const void *cell = tam_binned_cell(cache, kind, need->size_class);
    if (!cell || need->request->alignment > TAM_GRANULE)
        return NULL;
    tam_hand_over_point();
    TAM_EDIT_SCOPE();
    if (!cache->bins)
        return NULL;
    // A new object would not survive the rest of the sweep.
    if (tam_sweeping)
        tam_sweep_page_now(tam_page_of(cell));
    return tam_take_from_bin(cache, kind, need->size_class, need->bytes);
}

static void *allocate_cell(struct need *need)
{
    struct tam_cache *cache = tam_cache_mine();
    if (!cache)
        return NULL;
    char *object = reuse_cell(cache, need);
    if (object) {
        tam_cache_note_newest(object);
        tam_sampler_took_from_bin(&cache->sampler, cache->reused_bytes, object);
        return object;
    }
    if (!find_cell(need, cache))
        return NULL;
    if (need->is_common) {
        tam_cache_note_newest(need->cell);
        return need->cell;
    }
    object = take_cell(need);
    if (tam_unlikely(tam_sample_period))
        tam_sampler_took_from_run(&cache->sampler, need->run, object);
    return object;
}

static void *allocate_large(struct need *need)
{
    const struct tam_request *request = need->request;
    if (!meet_under_lock(need))
        return NULL;
    tam_dirty_expect_writes(need->grant.page, need->grant.page + need->grant.pages);
    char *object = tam_large_publish(need->grant, request->prefix, request->prefix_bytes);
    if (tam_unlikely(tam_sample_period))
        tam_sampler_took_pages(object, need->bytes);
    return object;
}

static TAM_COLD void collect_if_stressed(void)
{
    static _Thread_local size_t count;
    if (++count >= tam_stress_period) {
        count = 0;
        tam_pace_stress();
    }
}

static struct need need_for(const struct tam_request *request)
{
    size_t bytes = request->bytes + tam_padding;
    size_t skipped = tam_saturating_sub(request->alignment, TAM_GRANULE);
    if (bytes + skipped > TAM_MAX_CELL)
        return (struct need){.request = request,
                             .size_class = TAM_CLASS_LARGE,
                             .bytes = tam_max(tam_large_pages(bytes), 1) * TAM_PAGE};
    unsigned size_class = tam_class_for(bytes);
    return (struct need){.request = request,
                         .size_class = size_class,
                         .bytes = tam_class_bytes(size_class) + skipped};
}

static TAM_NOINLINE void *try_allocate(const struct tam_request *request)
{
    tam_ensure_initialized();
    if (request->bytes >= TAM_MAX_OBJECT || request->alignment >= TAM_MAX_OBJECT)
        return NULL;
    tam_cache_ensure_open();
    if (tam_unlikely(tam_stress_period))
        collect_if_stressed();
    if (tam_my_cache && tam_unlikely(tam_my_cache->must_pace)) {
        tam_my_cache->must_pace = false;
        tam_my_cache->is_observed = tam_sample_period;
        tam_pace(0);
    }
    struct need need = need_for(request);
    bool large = need.size_class == TAM_CLASS_LARGE;
    void *object = large ? allocate_large(&need) : allocate_cell(&need);
    if (object && large)
        tam_cache_note_newest(object);
    if (object && !large && request->prefix_bytes) {
        memcpy(object, request->prefix, request->prefix_bytes);
        GC_reachable_here(request->prefix);
    }
    tam_prefault_start();
    tam_ledger_report_size();
    // A last resort has left its finalizers until the object was safe.
    if (tam_unlikely(need.has_collected)) {
        tam_finalize_or_notify();
        tam_cache_note_newest(object);
    }
    return object;
}

void *tam_try_allocate(const struct tam_request *request)
{
    return tam_wipe_deep_frames(try_allocate(request));
}
