#include "gc/alloc/resize.h"

#include "gc/alloc/attributes.h"
#include "gc/alloc/free.h"
#include "gc/alloc/ledger.h"
#include "gc/cycle/events.h"
#include "gc/cycle/pace.h"
#include "gc/heap/large.h"
#include "gc/os/litter.h"

#include <string.h>

// A trailer also serves as padding.
TAM_INLINE size_t trailer_bytes(struct tam_object object)
{
    return tam_unlikely(object.page->kind == TAM_KIND_TYPED)
               ? tam_layout_trailer_bytes(tam_layout_read(object))
               : 0;
}

TAM_INLINE size_t capacity_of(struct tam_object object)
{
    return object.bytes - tam_max(trailer_bytes(object), tam_padding);
}

size_t tam_capacity(struct tam_object object)
{
    return capacity_of(object);
}

// A descriptor may depend on where its object ends, so only plain objects change their pages.
static bool change_pages(struct tam_object object, size_t bytes)
{
    if (!tam_object_is_large(object) || bytes <= TAM_MAX_CELL || bytes >= TAM_MAX_OBJECT ||
        tam_kind_is_described(&tam_kinds[object.page->kind]))
        return false;
    size_t pages = tam_large_pages(bytes + tam_padding);
    size_t new_bytes = pages * TAM_PAGE;
    bool shrinks = new_bytes < object.bytes;
    if (!shrinks && tam_pace_is_due(new_bytes - object.bytes))
        tam_pace(new_bytes - object.bytes);

    // A marker that scans by the old size reads only what is still in the heap.
    TAM_HEAP_LOCK_SCOPE();
    if (shrinks) {
        if (object.page->notes & TAM_NOTE_REGISTERED)
            return false; // Links in the lost pages would outlive them.
        tam_large_shrink(object, pages);
        tam_ledger_count_freed(object.bytes - new_bytes, tam_state_is_uncollectable(object.state));
        tam_schedule_refund(object.bytes - new_bytes);
        return true;
    }
    if (!tam_large_grow(object, pages))
        return false;
    tam_schedule_count_claim(new_bytes - object.bytes);
    if (tam_state_is_uncollectable(object.state))
        GC_non_gc_bytes += new_bytes - object.bytes;
    return true;
}

// Up to half of a cell may go unused.
TAM_INLINE bool suits(size_t capacity, size_t bytes)
{
    return bytes <= capacity && bytes + 2 * (size_t)TAM_GRANULE >= capacity / 2;
}

// A large object may have megabytes to spare, which must not be cleared again at each small step of
// its growth. Returns whether the program has never asked for more than `bytes` since the last
// time.
TAM_INLINE bool only_grows(struct tam_object object, size_t bytes)
{
    if (!tam_object_is_large(object))
        return false;
    size_t unasked = object.bytes - bytes;
    bool grows = unasked <= *tam_large_unasked(object.begin);
    *tam_large_unasked(object.begin) = (uint32_t)tam_min(unasked, UINT32_MAX);
    return grows;
}

// Inline, since to pass an object that has only just been looked up is to wait for all of it.
TAM_INLINE bool resize_in_place(struct tam_object object, size_t kept, size_t bytes)
{
    size_t end = object.bytes - trailer_bytes(object);
    if (!suits(capacity_of(object), bytes)) {
        if (!change_pages(object, bytes))
            return false;
        size_t now = tam_object_starting_at(object.begin).bytes;
        tam_ledger_report_size();
        if (tam_unlikely(tam_sample_period))
            tam_sampler_took_pages(object.begin, tam_saturating_sub(now, object.bytes));
        end = tam_min(end, now);
    } else if (only_grows(object, bytes)) {
        end = bytes;
    }
    if (kept < end && tam_state_sort(object.state) != TAM_SORT_LEAF)
        memset(object.begin + kept, 0, end - kept);
    GC_reachable_here(object.begin);
    return true;
}

bool tam_resize_in_place(struct tam_object object, size_t kept, size_t bytes)
{
    return resize_in_place(object, kept, bytes);
}

static void *allocate_typed_like(struct tam_object object, size_t offset, size_t bytes)
{
    struct tam_layout layout = tam_layout_read(object);
    layout.phase += offset / sizeof(tam_word);
    if (layout.stride)
        layout.phase %= layout.stride;
    return tam_try_allocate_typed(bytes, layout);
}

static void *allocate_untyped(const struct tam_request *request)
{
    void *object = tam_take(tam_padded(request->bytes), request->kind);
    return object ? object : tam_try_allocate(request);
}

// The copy comes last, when the new object is already scanned as it should be.
static void *copy_uncommon(struct tam_object object, size_t offset, size_t kept, size_t bytes)
{
    unsigned attributes = tam_attributes_of(object);
    struct tam_request request = {.bytes = bytes, .kind = object.page->kind};
    if (request.kind != TAM_KIND_TYPED && offset) {
        // A kind's descriptor and procedures apply to whole objects only.
        attributes &= ~(unsigned)TAMIS_TYPED;
        request.kind = tam_attributes_kind(attributes);
    }
    void *copy = request.kind == TAM_KIND_TYPED ? allocate_typed_like(object, offset, bytes)
                                                : allocate_untyped(&request);
    if (!copy)
        return NULL;
    if (object.page->notes & TAM_NOTE_ALTERED)
        tam_attributes_set(copy, attributes);
    memcpy(copy, object.begin + offset, kept);
    GC_reachable_here(object.begin);
    return copy;
}

void *tam_resize_by_copy(struct tam_object object, size_t offset, size_t kept, size_t bytes)
{
    if (tam_unlikely(object.page->kind > TAM_KIND_UNCOLLECTABLE_LEAF))
        return copy_uncommon(object, offset, kept, bytes);
    return tam_try_allocate(&(struct tam_request){.bytes = bytes,
                                                  .kind = tam_object_kind(object),
                                                  .prefix = object.begin + offset,
                                                  .prefix_bytes = kept});
}

// Rather than hinder the markers for a small object, it leaves that to them or to the next
// collection.
TAM_INLINE void free_original(struct tam_object object)
{
    if (tam_unlikely(tam_closed_edits) && object.page->kind <= TAM_KIND_SCANNED &&
        !object.page->notes && !tam_object_is_large(object) && tam_edits_would_hinder_markers())
        GC_reachable_here(object.begin);
    else
        tam_free(object.begin);
}

// For a copy. This keeps the copying linear when an object grows a little at a time.
TAM_INLINE size_t with_room_to_spare(struct tam_object object, size_t bytes)
{
    enum { LEAST_BYTES = 256 }; // Less is copied at little cost, and there may be many such.
    if (object.bytes < LEAST_BYTES || bytes <= capacity_of(object))
        return bytes;
    return tam_max(bytes,
                   capacity_of(object) + object.bytes / (tam_object_is_large(object) ? 8 : 4));
}

TAM_TIDY(reallocate_slowly, (void *begin, size_t bytes), (begin, bytes))
{
    struct tam_object object = tam_object_starting_at(begin);
    size_t kept = tam_min(bytes, object.bytes - trailer_bytes(object));
    if (resize_in_place(object, kept, bytes))
        return object.begin;
    size_t roomy = with_room_to_spare(object, bytes);
    void *copy = roomy > bytes ? tam_resize_by_copy(object, 0, kept, roomy) : NULL;
    if (!copy && !(copy = tam_resize_by_copy(object, 0, kept, bytes)) &&
        !(copy = tam_out_of_memory_copying(bytes, object.begin, kept)))
        return NULL;
    free_original(object);
    return copy;
}

void *tam_reallocate(void *begin, size_t bytes)
{
    struct tam_object object = tam_object_starting_at(begin);
    unsigned kind = object.page->kind;
    if (tam_unlikely(kind > TAM_KIND_UNCOLLECTABLE_LEAF || object.page->notes & TAM_NOTE_ALTERED ||
                     tam_object_is_large(object)))
        return reallocate_slowly(begin, bytes);
    if (suits(object.bytes - tam_padding, bytes)) {
        if (tam_state_sort(object.state) != TAM_SORT_LEAF)
            memset(object.begin + bytes, 0, object.bytes - bytes);
        return begin;
    }
    void *copy = kind <= TAM_KIND_SCANNED ? tamis_take_(tam_my_allocator, bytes, (int)kind) : NULL;
    if (!copy && !(copy = tam_take(tam_padded(with_room_to_spare(object, bytes)), kind)))
        return reallocate_slowly(begin, bytes);
    tam_copy(copy, begin, tam_min(bytes, object.bytes));
    free_original(object);
    return copy;
}
