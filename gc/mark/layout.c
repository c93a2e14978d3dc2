#include "gc/mark/layout.h"

#include "gc/heap/pool.h"
#include "gc/heap/tags.h"

#include <gc/gc_typed.h>

enum { INLINE_BITS = 64 - GC_DS_TAG_BITS };

// It is stored as its number of bits, then the bits, and the descriptor's environment is the
// address. It never moves, as markers read it without a lock.
static GC_word store_long_bitmap(const GC_word *bitmap, size_t bits)
{
    size_t words = (bits + 63) / 64;
    GC_word *stored =
        tam_pool_alloc(TAM_POOL_UNSCANNED, (1 + words) * sizeof *stored, sizeof *stored);
    if (!stored)
        return bits * sizeof(GC_word); // Scanning too much is safe.
    stored[0] = bits;
    __builtin_memcpy(stored + 1, bitmap, words * sizeof *bitmap);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return GC_MAKE_PROC(TAM_PROCEDURE_LONG_BITMAP, (uintptr_t)stored);
}

GC_word tam_layout_describe(const GC_word *bitmap, size_t bits)
{
    while (bits > 0 && !GC_get_bit(bitmap, bits - 1))
        bits--;
    size_t leading = 0;
    while (leading < bits && GC_get_bit(bitmap, leading))
        leading++;
    if (leading == bits)
        return bits * sizeof(GC_word) | GC_DS_LENGTH;
    if (bits > INLINE_BITS)
        return store_long_bitmap(bitmap, bits);
    GC_word descriptor = GC_DS_BITMAP;
    for (size_t i = 0; i < bits; i++)
        descriptor |= (GC_word)GC_get_bit(bitmap, i) << (63 - i);
    return descriptor;
}

static tam_word *last_word(struct tam_object object)
{
    return (tam_word *)(object.begin + object.bytes) - 1;
}

struct tam_layout tam_layout_read(struct tam_object object)
{
    GC_word descriptor = __atomic_load_n(last_word(object), __ATOMIC_ACQUIRE);
    return descriptor == GC_MAKE_PROC(TAM_PROCEDURE_REPEATED, 0)
               ? ((struct tam_layout *)last_word(object))[-1]
               : (struct tam_layout){.descriptor = descriptor};
}

TAM_INLINE bool is_pointer(GC_word descriptor, size_t index)
{
    if ((descriptor & GC_DS_TAGS) == GC_DS_LENGTH)
        return index < descriptor / sizeof(GC_word);
    if ((descriptor & GC_DS_TAGS) == GC_DS_BITMAP)
        return index < INLINE_BITS && descriptor >> (63 - index) & 1;
    if ((descriptor & GC_DS_TAGS) != GC_DS_PROC ||
        tam_descriptor_procedure(descriptor) != TAM_PROCEDURE_LONG_BITMAP)
        return true; // A procedure looks at no more than a conservative scan does.
    const GC_word *stored = (const GC_word *)tam_descriptor_environment(descriptor);
    return index < stored[0] && GC_get_bit(stored + 1, index);
}

void tam_layout_scan(struct tam_marker *marker, struct tam_object object, GC_word descriptor,
                     struct tam_span part)
{
    struct tam_layout layout = {.descriptor = descriptor};
    if (tam_descriptor_procedure(descriptor) == TAM_PROCEDURE_REPEATED) {
        layout = tam_layout_read(object);
        object.bytes -= tam_layout_trailer_bytes(layout);
    }
    const tam_word *first = (const tam_word *)object.begin;
    const tam_word *end = first + tam_min(object.bytes / sizeof *first, (size_t)(part.end - first));
    size_t index = layout.phase + (size_t)(part.begin - first);
    index = layout.stride ? index % layout.stride : index;
    tam_marker_count_steps(marker, (size_t)(part.end - part.begin) / 4);
    for (const tam_word *word = part.begin; word < end; word++) {
        if (tam_word_may_point_into_space(*word) && is_pointer(layout.descriptor, index))
            tam_mark_word(marker, *word, word, TAM_REACH_HEAP);
        if (++index == layout.stride)
            index = 0;
    }
}
