#include "gc/alloc/free.h"

#include "gc/alloc/ledger.h"
#include "gc/cycle/events.h"
#include "gc/cycle/schedule.h"
#include "gc/cycle/tidy.h"
#include "gc/heap/large.h"
#include "gc/mark/dirty.h"
#include "gc/weak/places.h"
#include "gc/weak/weak.h"

// A marker may have one of these on its stack, and must not find another's descriptor in its place.
static TAM_VECTOR(char *) deferred;

void tam_complain_of_pointer(const char *call, const void *pointer)
{
    const char *begin = tam_object_at(pointer).begin;
    if (begin)
        tam_complain("%s(%p) ignored: it points into the object at %p, not at its start", call,
                     pointer, (const void *)begin);
    else if (tam_space_contains(pointer))
        tam_complain("%s(%p) ignored: the object has already been freed", call, pointer);
    else
        tam_complain("%s(%p) ignored: the collector did not allocate it", call, pointer);
}

void tam_free_memory(struct tam_object object)
{
    tam_assert_held(&tam_heap_lock);
    if (tam_object_is_large(object))
        tam_large_free(object);
    else
        tam_cell_drop(object.begin, object.bytes);
}

void tam_free_deferred(void)
{
    for (size_t i = 0; i < deferred.count; i++)
        tam_free_memory(tam_object_starting_at(deferred.items[i]));
    deferred.count = 0;
}

// The verifier wants freed memory to stay poisoned, and the write barrier wants each new object on
// a page that its thread owns.
static bool may_use_cache(struct tam_object object)
{
    return !tam_object_is_large(object) && !tam_verifying &&
           __atomic_load_n(&tam_barrier, __ATOMIC_RELAXED) == TAM_BARRIER_ABSENT;
}

static void free_into_cache(struct tam_cache *cache, struct tam_object object)
{
    tam_bins_set_limit(cache);
    tam_free_into_cache(
        cache, tam_bin_with_room(cache, object.page->kind, tam_class_for(object.bytes)), object);
}

// For a kind that has no bins. False if the object may be on a marker's stack. It is hidden first,
// so that a pause which comes after the look cannot put it there.
static bool drop_unless_marking(struct tam_cache *cache, struct tam_object object)
{
    tam_cell_hide(object);
    tam_compiler_barrier();
    if (tam_edits_meet_markers())
        return false;
    tam_free_into_cache(cache, NULL, object);
    return true;
}

static bool free_without_locks(struct tam_cache *cache, struct tam_object object, bool is_plain)
{
    if (object.page->notes >= TAM_NOTE_SAMPLE ||
        !tam_edit_announce(cache, object.begin, TAM_EDITS_FREE))
        return false;
    if (is_plain)
        free_into_cache(cache, object);
    bool is_free = is_plain || drop_unless_marking(cache, object);
    tam_edit_finish(cache);
    return is_free;
}

static void free_into_heap(struct tam_object object)
{
    tam_ledger_count_freed(object.bytes, tam_state_is_uncollectable(object.state));
    if (tam_kind_is_described(&tam_kinds[object.page->kind]) && tam_edits_meet_markers()) {
        // Without memory for the list, the cell is never reused.
        tam_cell_hide(object);
        (void)tam_vector_push(&deferred, object.begin);
        tam_ledger.dropped += object.bytes;
        return;
    }
    if (tam_verifying)
        tam_event_poison(object);
    if (tam_object_is_large(object))
        tam_schedule_refund(object.bytes);
    else
        tam_ledger.dropped += object.bytes;
    tam_free_memory(object);
}

// `cache` is NULL if the object is not to go there.
static void free_under_locks(struct tam_cache *cache, struct tam_object object)
{
    TAM_EDIT_SCOPE();
    if (object.page->notes >= TAM_NOTE_SAMPLE)
        tam_event_sample_freed(object);
    if (cache)
        free_into_cache(cache, object);
    else
        free_into_heap(object);
}

static void forget_weak_entries(struct tam_object object)
{
    if (!(object.page->notes & TAM_NOTE_REGISTERED) || !tam_places_any_within(object))
        return;
    TAM_LOCK_SCOPE();
    tam_weak_forget(object);
}

void tam_free_slowly(void *begin)
{
    tam_cache_ensure_open();
    struct tam_object object = tam_object_starting_at(begin);
    forget_weak_entries(object);
    bool uses_cache = may_use_cache(object);
    bool is_plain = object.page->kind < TAM_PLAIN_KINDS;
    if (uses_cache && is_plain)
        tam_bins_make_mine();
    struct tam_cache *cache = uses_cache ? tam_my_cache : NULL;
    if (!cache || !free_without_locks(cache, object, is_plain))
        free_under_locks(is_plain ? cache : NULL, object);
    GC_reachable_here(begin); // Or a collection could free it first.
    // A thread that only frees must post too.
    if (cache && cache->dropped_bytes >= TAM_MOST_UNPOSTED_BYTES) {
        TAM_HEAP_LOCK_SCOPE();
        tam_cache_post_totals(cache);
        tam_tidy_note_dropped_cells();
    }
}
