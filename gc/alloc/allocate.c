// Allocation from what the thread already has, without a lock.
#include "gc/alloc/allocate.h"

#include "gc/alloc/edit.h"
#include "gc/heap/cards.h"
#include "gc/os/litter.h"
#include "gc/process/init.h"

#include <errno.h>

// Enough that a list is seldom refilled, and no more than the nearest cache holds with ease.
enum { LIST_BYTES = 4096 };

void *tam_out_of_memory(size_t bytes)
{
    tam_warn("out of memory: no room for %" PRIuPTR " more bytes", bytes);
    errno = ENOMEM;
    return __atomic_load_n(&GC_oom_fn, __ATOMIC_RELAXED)(bytes);
}

void *tam_out_of_memory_copying(size_t bytes, const void *prefix, size_t prefix_bytes)
{
    void *object = tam_out_of_memory(bytes);
    tam_cache_note_newest(object);
    return object && prefix_bytes ? memcpy(object, prefix, prefix_bytes) : object;
}

// For a cell that fits one. Inline, it would make its callers save registers.
static TAM_NOINLINE void *take_scrap(struct tam_run *run, size_t granules)
{
    tam_assert(run->tier <= TAM_TIER_SHORT); // The others keep remnants in the same lists.
    char *cell = tam_run_take_scrap(run, granules);
    // A marker that sees the state must not read the scrap's link as a descriptor.
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return tamis_cell_fill_(cell, tam_my_allocator->states, run->state | (unsigned)granules);
}

// For a cell that does not fit in the run's current hole. Returns that run or one of a later tier,
// where it now fits, or NULL.
TAM_INLINE struct tam_run *find_later_hole(struct tam_run *run, size_t bytes)
{
    for (enum tam_finding finding; (finding = tam_run_find(run, bytes, false)) != TAM_FOUND;) {
        if (finding == TAM_USED_UP)
            return NULL;
        if (tam_run_fits(++run, bytes))
            break;
    }
    return run;
}

TAM_TIDY(take_from_later_hole, (struct tam_run * run, unsigned size_class, size_t bytes),
         (run, size_class, bytes))
{
    if (size_class >= TAM_LENGTH_LONG || !tam_run_find_near(run, bytes))
        run = find_later_hole(run, bytes);
    return run ? tam_take_from_run(tam_cache_for_speed(), run, size_class, bytes) : NULL;
}

// NULL if the run and those of the later tiers have no room.
TAM_INLINE void *take_from_runs(struct tam_cache *cache, struct tam_run *run, unsigned size_class,
                                size_t bytes)
{
    if (tam_likely(tam_run_fits(run, bytes)))
        return tam_take_from_run(cache, run, size_class, bytes);
    if (tam_unlikely(cache->is_observed))
        return NULL;
    return size_class < TAM_LENGTH_LONG && !tam_state_is_uncollectable(run->state) &&
                   tam_scraps_fit(&run->scraps, size_class)
               ? take_scrap(run, size_class)
               : take_from_later_hole(run, size_class, bytes);
}

TAM_INLINE void *take(size_t bytes, unsigned kind, bool is_brief)
{
    if (tam_unlikely(bytes > TAM_MAX_CELL))
        return NULL;
    struct tam_cache *cache = tam_cache_for_speed();
    unsigned size_class = tam_class_for(bytes);
    bytes = tam_class_bytes(size_class);
    const void *cell = tam_binned_cell(cache, kind, size_class);
    if (cell)
        return (ptrdiff_t)(cache->reused_bytes + bytes) <= cache->sampler.reuse_limit &&
                       !cache->must_pace && tam_bins_announce(cache, cell, TAM_EDITS_REUSE)
                   ? tam_take_from_bin(cache, kind, size_class, bytes)
                   : NULL;
    struct tam_supply *supply = cache->supplies[kind];
    if (tam_unlikely(!supply))
        return NULL;
    return take_from_runs(cache, &supply->runs[tam_first_tier(size_class, is_brief)], size_class,
                          bytes);
}

void *tam_take(size_t bytes, unsigned kind)
{
    return take(bytes, kind, false);
}

TAM_TIDY(allocate_slowly, (size_t bytes, unsigned kind, bool is_brief), (bytes, kind, is_brief))
{
    void *object =
        tam_try_allocate(&(struct tam_request){.bytes = bytes, .kind = kind, .is_brief = is_brief});
    return tam_likely(object) ? object : tam_out_of_memory(bytes);
}

TAM_INLINE void *allocate_any(size_t bytes, unsigned kind, bool is_brief)
{
    void *object = take(tam_padded(bytes), kind, is_brief);
    return tam_likely(object) ? object : allocate_slowly(bytes, kind, is_brief);
}

void *tam_allocate_any(size_t bytes, unsigned kind)
{
    return allocate_any(bytes, kind, false);
}

void *tam_allocate_aligned(size_t bytes, size_t alignment)
{
    struct tam_cache *cache = tam_cache_for_speed();
    struct tam_supply *supply = cache->supplies[TAM_KIND_SCANNED];
    if (supply && bytes < TAM_MAX_CELL / 2 && alignment <= TAM_MAX_CELL / 2 &&
        !cache->is_observed) {
        unsigned size_class = tam_class_for(tam_padded(bytes));
        size_t cell_bytes = tam_class_bytes(size_class);
        struct tam_run *run = &supply->runs[tam_first_tier(size_class, false)];
        size_t room = cell_bytes + alignment - TAM_GRANULE;
        if (tam_run_fits(run, room) || (run = find_later_hole(run, room))) {
            tam_run_align(run, alignment);
            return tam_take_from_run(cache, run, size_class, cell_bytes);
        }
    }
    void *object = tam_try_allocate(
        &(struct tam_request){.bytes = bytes, .kind = TAM_KIND_SCANNED, .alignment = alignment});
    return tam_likely(object) ? object : tam_out_of_memory(bytes);
}

// `end` is that of the space which has been found for the object and its successors. `caller` is
// NULL here and below if it is not known.
TAM_INLINE void *sample(void *object, size_t bytes, const void *caller, const char *end)
{
    return caller && tam_site_is_sampled((uintptr_t)object, (uintptr_t)end)
               ? tam_sites_follow(object, tam_site_of(caller, bytes))
               : object;
}

static TAM_NOINLINE void *allocate_from_far_hole(size_t bytes, const void *caller,
                                                 struct tam_run *run)
{
    size_t rounded = tam_align_up(bytes + tam_padding, TAM_GRANULE);
    char *object = take_from_later_hole_untidily(run, (unsigned)(rounded / TAM_GRANULE), rounded);
    if (!object)
        object = tam_try_allocate(&(struct tam_request){
            .bytes = bytes, .kind = run->kind, .is_brief = run->tier == TAM_TIER_BRIEF});
    if (tam_unlikely(!object))
        return tam_out_of_memory(bytes);
    bool is_from_run = run->hole->cursor == object + rounded;
    return sample(object, bytes, caller, is_from_run ? run->hole->limit : object + rounded);
}

TAM_TIDY(allocate_from_near_hole, (size_t bytes, const void *caller, struct tam_run *run),
         (bytes, caller, run))
{
    struct tam_cache *cache = tam_cache_for_speed();
    size_t rounded = tam_align_up(bytes + tam_padding, TAM_GRANULE);
    if (!tam_run_find_near(run, rounded))
        return allocate_from_far_hole(bytes, caller, run);
    void *object = tamis_hole_take_(run->hole, rounded, cache->inline_part.states,
                                    run->state | (unsigned)(rounded / TAM_GRANULE));
    return sample(object, bytes, caller, run->hole->limit);
}

TAM_TIDY(allocate_long_sample, (size_t bytes, unsigned kind, size_t site), (bytes, kind, site))
{
    void *object = allocate_any(bytes, kind, tam_site_is_kept_apart(site));
    // The out-of-memory callback may give anything.
    return tam_space_contains(object) ? tam_sites_follow(object, site) : object;
}

// For a thread that has a cache.
static TAM_NOINLINE void *allocate_long(size_t bytes, unsigned kind, const void *caller)
{
    struct tam_cache *cache = tam_cache_for_speed();
    size_t site = tam_long_site_of(caller, bytes);
    cache->long_bytes += bytes;
    return tam_site_is_sampled(cache->long_bytes - bytes, cache->long_bytes)
               ? allocate_long_sample(bytes, kind, site)
               : allocate_any(bytes, kind, tam_site_is_kept_apart(site));
}

TAM_INLINE void *allocate_plain(size_t bytes, unsigned kind, enum tam_tier tier, const void *caller)
{
    struct tam_cache *cache = tam_cache_for_speed();
    if (!cache->supplies[kind] || cache->is_observed)
        return tam_allocate_any(bytes, kind);
    if (bytes - 1 >= TAMIS_INLINE_LIMIT - 1)
        return caller && bytes - 1 < TAM_MAX_CELL ? allocate_long(bytes, kind, caller)
                                                  : tam_allocate_any(bytes, kind);
    size_t granules = (bytes + tam_padding + TAM_GRANULE - 1) / TAM_GRANULE;
    if (granules >= TAM_LENGTH_LONG)
        __builtin_unreachable();
    const void *binned = tam_binned_cell(cache, kind, granules);
    if (binned)
        return tam_bins_announce(cache, binned, TAM_EDITS_REUSE)
                   ? tam_take_from_bin(cache, kind, (unsigned)granules, granules * TAM_GRANULE)
                   : allocate_slowly(bytes, kind, false);
    struct tam_run *run = &cache->supplies[kind]->runs[tier];
    return tam_likely(tam_scraps_fit(&run->scraps, granules))
               ? take_scrap(run, granules)
               : allocate_from_near_hole(bytes, caller, run);
}

void *tam_allocate_leaf(size_t bytes)
{
    return allocate_plain(bytes, TAM_KIND_LEAF, TAM_TIER_SHORT, NULL);
}

void *tam_allocate_scanned(size_t bytes)
{
    return allocate_plain(bytes, TAM_KIND_SCANNED, TAM_TIER_SHORT, NULL);
}

void *tam_allocate_leaf_at(size_t bytes, const void *caller)
{
    return allocate_plain(bytes, TAM_KIND_LEAF, TAM_TIER_SHORT, caller);
}

void *tam_allocate_scanned_at(size_t bytes, const void *caller)
{
    return allocate_plain(bytes, TAM_KIND_SCANNED, TAM_TIER_SHORT, caller);
}

void *tam_allocate_brief_leaf_at(size_t bytes, const void *caller)
{
    return allocate_plain(bytes, TAM_KIND_LEAF, TAM_TIER_BRIEF, caller);
}

void *tam_allocate_brief_scanned_at(size_t bytes, const void *caller)
{
    return allocate_plain(bytes, TAM_KIND_SCANNED, TAM_TIER_BRIEF, caller);
}

// Each object gets its state before it is linked, and is linked at once. So a collection at any
// moment finds a whole list in *list, as a program that marks pointer-free lists itself needs.
TAM_TIDY(allocate_many, (size_t cell_bytes, unsigned kind, void **list), (cell_bytes, kind, list))
{
    void **last = tam_take(cell_bytes, kind);
    if (!last) {
        tam_ensure_initialized(); // Which sets the padding.
        last = tam_try_allocate(&(struct tam_request){
            .bytes = tam_saturating_sub(cell_bytes, tam_padding), .kind = kind});
    }
    if (last)
        *last = NULL;
    __atomic_store_n(list, (void *)last, __ATOMIC_RELAXED);
    if (tam_space_contains(list))
        tam_card_set(list);
    GC_reachable_here(last);
    struct tam_cache *cache = tam_cache_for_speed();
    if (!last || cell_bytes > LIST_BYTES / 2 || !cache->supplies[kind])
        return list;

    unsigned size_class = tam_class_for(cell_bytes);
    size_t bytes = tam_class_bytes(size_class);
    struct tam_run *run = &cache->supplies[kind]->runs[tam_first_tier(size_class, false)];
    for (size_t left = LIST_BYTES / bytes - 1; left > 0; left--) {
        void **object = take_from_runs(cache, run, size_class, bytes);
        if (!object)
            break;
        *object = NULL;
        tam_compiler_barrier();
        *last = object;
        last = object;
    }
    return list;
}

void tam_allocate_many(size_t cell_bytes, unsigned kind, void **list)
{
    allocate_many(cell_bytes, kind, list);
}
