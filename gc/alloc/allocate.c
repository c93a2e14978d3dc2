#include "gc/alloc/allocate.h"

#include "gc/alloc/ledger.h"
#include "gc/alloc/prefault.h"
#include "gc/cycle/collect.h"
#include "gc/cycle/finalize.h"
#include "gc/heap/large.h"
#include "gc/inspect/profile.h"
#include "gc/os/lock.h"
#include "gc/os/message.h"
#include "gc/policy/schedule.h"
#include "gc/process/init.h"

#include <errno.h>
#include <string.h>

enum outcome { GRANTED, COLLECTION_DUE, EXHAUSTED };

// How hard an allocation has tried so far.
struct effort {
    bool paced;
    size_t last_resorts;
    bool ran_finalizers;
};

static void *give_null(size_t bytes)
{
    (void)bytes;
    return NULL;
}

GC_oom_func GC_oom_fn = give_null;
GC_word GC_max_retries;
GC_word GC_non_gc_bytes;

void *tam_out_of_memory(size_t bytes)
{
    tam_warn("out of memory: no room for %lu more bytes", bytes);
    errno = ENOMEM;
    return __atomic_load_n(&GC_oom_fn, __ATOMIC_RELAXED)(bytes);
}

void *tam_out_of_memory_copying(size_t bytes, const void *prefix, size_t prefix_bytes)
{
    void *object = tam_out_of_memory(bytes);
    return object && prefix_bytes ? memcpy(object, prefix, prefix_bytes) : object;
}

static void collect_for(enum tam_cause cause)
{
    tam_collect(cause, __atomic_load_n(&tam_collect_hooks.should_stop, __ATOMIC_RELAXED));
    tam_finalize_or_notify();
}

// Returns false when nothing is left to try.
static bool make_room(enum outcome outcome, struct effort *effort)
{
    effort->paced = true;
    if (outcome == COLLECTION_DUE) {
        collect_for(TAM_CAUSE_PACER);
        return true;
    }
    // What finalizers let go of takes a second collection to free.
    if (effort->last_resorts++ > GC_max_retries + effort->ran_finalizers ||
        !tam_collect(TAM_CAUSE_EXHAUSTION, NULL))
        return false;
    effort->ran_finalizers |= tam_finalize_or_notify();
    return true;
}

void tam_allocate_account(size_t bytes)
{
    tam_schedule_spend(bytes);
    tam_ledger.allocated += bytes;
    tam_ledger_report_size();
}

static enum outcome claim_blocks(struct tamis_run *run, unsigned kind, unsigned size_class,
                                 bool paced)
{
    TAM_LOCK_SCOPE();
    tam_cache_post_totals(tam_my_cache);
    if (!paced && tam_schedule_is_due(TAM_PAGE))
        return COLLECTION_DUE;
    size_t resident = tam_footprint.resident;
    size_t claimed = tam_run_claim(run, kind, size_class);
    tam_allocate_account(claimed);
    if (tam_footprint.resident > resident)
        tam_prefault_after(run->block, tam_schedule_room());
    return claimed ? GRANTED : EXHAUSTED;
}

// Returns the thread's shelf once it has a cell of this class, or else an empty shelf.
static struct tam_shelf stock_shelf(unsigned kind, unsigned size_class)
{
    // Finalizers may use the same run, so each round starts afresh.
    for (struct effort effort = {0};;) {
        struct tam_shelf shelf = tam_cache_shelf(tam_my_cache, kind);
        if (tam_unlikely(!shelf.runs)) {
            if (!tam_cache_make_shelf(kind, false))
                return shelf;
            continue;
        }
        struct tamis_run *run = &shelf.runs[size_class];
        if (tam_unlikely(tam_sample_period))
            tam_sampler_prepare(&tam_my_cache->sampler, run,
                                shelf.bins ? &shelf.bins[size_class] : NULL, kind, size_class,
                                &tam_my_cache->reused_bytes);
        if (tam_shelf_has_cell(shelf, size_class))
            return shelf;
        enum outcome outcome = GRANTED;
        if (!tam_run_advance(run) &&
            (outcome = claim_blocks(run, kind, size_class, effort.paced)) == GRANTED) {
            tam_run_list_cells(run);
            tam_prefault_start();
        }
        if (tam_likely(outcome == GRANTED)) {
            if (tam_likely(!tam_sample_period))
                return shelf;
            tam_sampler_listed(&tam_my_cache->sampler, run);
            continue;
        }
        if (!make_room(outcome, &effort))
            return (struct tam_shelf){0};
    }
}

static void *allocate_cell(unsigned kind, unsigned size_class)
{
    struct tam_shelf shelf = stock_shelf(kind, size_class);
    return shelf.runs
               ? tam_cache_take(tam_my_cache, shelf, size_class, tam_classes[size_class].cell_bytes)
               : NULL;
}

static enum outcome claim_pages(const struct tam_request *request, bool paced,
                                struct tam_grant *grant)
{
    size_t pages = tam_max(tam_large_pages(request->bytes + tam_padding), 1);
    TAM_LOCK_SCOPE();
    if (!paced && tam_schedule_is_due(pages * TAM_PAGE))
        return COLLECTION_DUE;
    *grant = tam_large_claim(request->kind, pages, request->alignment);
    if (!grant->page)
        return EXHAUSTED;
    tam_allocate_account(pages * TAM_PAGE);
    if (tam_kinds[request->kind].pinned)
        GC_non_gc_bytes += pages * TAM_PAGE;
    return GRANTED;
}

static void *allocate_large(const struct tam_request *request)
{
    if (request->bytes >= TAM_MAX_OBJECT || request->alignment >= TAM_MAX_OBJECT)
        return NULL;
    struct effort effort = {0};
    struct tam_grant grant;
    for (enum outcome outcome; (outcome = claim_pages(request, effort.paced, &grant)) != GRANTED;)
        if (!make_room(outcome, &effort))
            return NULL;
    void *object = tam_large_publish(grant, request->prefix, request->prefix_bytes);
    if (tam_unlikely(tam_sample_period))
        tam_sampler_large(object, tam_object_starting_at(object).bytes);
    return object;
}

static TAM_COLD void count_for_stress(size_t allocations)
{
    static _Thread_local size_t count;
    count += allocations;
    if (count >= tam_stress_period) {
        count = 0;
        collect_for(TAM_CAUSE_STRESS);
    }
}

TAM_INLINE void begin_allocation(void)
{
    tam_ensure_initialized();
    if (tam_unlikely(tam_stress_period))
        count_for_stress(1);
}

// Blocks start on a page, so a class whose size is a multiple of the alignment is aligned too.
static unsigned class_for(size_t bytes, size_t alignment)
{
    if (bytes > TAM_MAX_CELL - tam_padding || alignment > TAM_PAGE)
        return TAM_CLASS_LARGE;
    unsigned size_class = tam_class_for(bytes + tam_padding);
    while (alignment > TAM_GRANULE && size_class < TAM_CLASS_LARGE &&
           tam_classes[size_class].cell_bytes & (alignment - 1))
        size_class++;
    return size_class;
}

void *tam_try_allocate(const struct tam_request *request)
{
    begin_allocation();
    unsigned size_class = class_for(request->bytes, request->alignment);
    if (size_class == TAM_CLASS_LARGE)
        return allocate_large(request);
    void *object = tam_take_from(request->kind, size_class, tam_classes[size_class].cell_bytes);
    if (!object)
        object = allocate_cell(request->kind, size_class);
    if (object && request->prefix_bytes) {
        memcpy(object, request->prefix, request->prefix_bytes);
        GC_reachable_here(request->prefix);
    }
    return object;
}

static TAM_NOINLINE void *allocate_slowly(size_t bytes, unsigned kind)
{
    void *object = tam_take(tam_padded(bytes), kind);
    if (object)
        return object;
    begin_allocation();
    unsigned size_class = class_for(bytes, 0);
    object = size_class == TAM_CLASS_LARGE
                 ? allocate_large(&(struct tam_request){.bytes = bytes, .kind = kind})
                 : allocate_cell(kind, size_class);
    return tam_likely(object) ? object : tam_out_of_memory(bytes);
}

TAM_NOINLINE void *tam_allocate_any(size_t bytes, unsigned kind)
{
    // Within these bounds it calls nothing, and so saves no registers.
    if (bytes - 1 >= TAM_SHORT_BYTES - 1 || kind >= TAM_NEAR_KINDS)
        return allocate_slowly(bytes, kind);
    size_t cell_bytes = tam_min(tam_align_up(bytes + tam_padding, TAM_GRANULE), TAM_SHORT_BYTES);
    void *object = tam_take_from(kind, (unsigned)(cell_bytes / TAM_GRANULE), cell_bytes);
    return tam_likely(object) ? object : allocate_slowly(bytes, kind);
}

TAM_INLINE void *reuse_or_allocate(size_t bytes, unsigned kind, unsigned colour)
{
    struct tam_cache *cache = tam_cache_for_speed();
    size_t cell_bytes = tam_align_down(bytes + cache->inline_part.rounding, TAM_GRANULE);
    if (bytes >= TAM_SHORT_BYTES || !cache->built_in_bins)
        return tam_allocate_any(bytes, kind);
    if (cell_bytes > TAM_SHORT_BYTES)
        __builtin_unreachable();
    // No cell has class 0, so a request for nothing finds an empty bin.
    struct tam_bin *bin =
        &cache->built_in_bins[tam_built_in_bin(kind, 0)] + cell_bytes / TAM_GRANULE;
    if (!bin->first || !tam_cache_may_reuse(cache, cell_bytes))
        return tam_allocate_any(bytes, kind);
    if (colour == TAM_PINNED)
        cache->pinned_bytes += cell_bytes;
    return tam_bin_take_cleared(bin, cell_bytes, cache->inline_part.states,
                                (unsigned)(cell_bytes / TAM_GRANULE) | colour);
}

void *tam_allocate_scanned(size_t bytes)
{
    return reuse_or_allocate(bytes, TAM_KIND_SCANNED, 0);
}

void *tam_allocate_pinned_scanned(size_t bytes)
{
    return reuse_or_allocate(bytes, TAM_KIND_PINNED_SCANNED, TAM_PINNED);
}

// Under the lock, so that no collection sees the list half made: it could not follow the links of
// pointer-free objects.
static size_t hand_over_cells(struct tamis_run *run, void **list)
{
    size_t count = 0;
    uintptr_t states = tam_space_state_bias();
    uint8_t state = run->state;
    TAM_LOCK_SCOPE();
    for (void **cell = run->free; cell; cell = *cell, count++)
        *(uint8_t *)(states + ((uintptr_t)cell >> TAM_GRANULE_SHIFT)) = state;
    *list = run->free;
    run->free = NULL;
    return count;
}

void tam_allocate_many(size_t cell_bytes, unsigned kind, void **list)
{
    begin_allocation();
    size_t bytes = tam_saturating_sub(cell_bytes, tam_padding);
    unsigned size_class = class_for(bytes, 0);
    if (size_class == TAM_CLASS_LARGE) {
        void **object = allocate_large(&(struct tam_request){.bytes = bytes, .kind = kind});
        if (object)
            *object = NULL;
        *list = object;
        return;
    }
    if (tam_unlikely(tam_stress_period))
        count_for_stress(tam_classes[size_class].cells - 1);
    struct tam_shelf shelf = stock_shelf(kind, size_class);
    if (!shelf.runs) {
        *list = NULL;
        return;
    }
    struct tamis_run *run = &shelf.runs[size_class];
    cell_bytes = tam_classes[size_class].cell_bytes;
    if (!run->free) {
        void **object = tam_cache_take(tam_my_cache, shelf, size_class, cell_bytes);
        *object = NULL;
        *list = object;
        return;
    }
    size_t count = hand_over_cells(run, list);
    if (tam_state_is_pinned(run->state))
        tam_my_cache->pinned_bytes += count * cell_bytes;
}

bool tam_allocate_pace(size_t bytes)
{
    tam_lock(&tam_collector_lock);
    bool due = tam_schedule_is_due(bytes);
    tam_unlock(&tam_collector_lock);
    if (due)
        collect_for(TAM_CAUSE_PACER);
    return due;
}
