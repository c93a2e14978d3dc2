#include "gc/mark/layout.h"

#include <gc/gc_typed.h>

enum { INLINE_BITS = 64 - GC_DS_TAG_BITS };

// Each is its number of bits, then the bits. A descriptor's environment is the index of the former.
static TAM_VECTOR(GC_word) long_bitmaps;

static GC_word store_long_bitmap(const GC_word *bitmap, size_t bits)
{
    size_t words = (bits + 63) / 64;
    size_t index = long_bitmaps.count;
    if (!tam_vector_reserve(&long_bitmaps, index + 1 + words))
        return bits * sizeof(GC_word); // Scanning too much is safe.
    long_bitmaps.items[index] = bits;
    __builtin_memcpy(&long_bitmaps.items[index + 1], bitmap, words * sizeof *bitmap);
    long_bitmaps.count += 1 + words;
    return GC_MAKE_PROC(TAM_PROCEDURE_LONG_BITMAP, index);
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
    GC_word descriptor = *last_word(object);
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
    const GC_word *stored = &long_bitmaps.items[tam_descriptor_environment(descriptor)];
    return index < stored[0] && GC_get_bit(stored + 1, index);
}

void tam_layout_scan(struct tam_marker *marker, struct tam_object object, GC_word descriptor)
{
    struct tam_layout layout = {.descriptor = descriptor};
    if (tam_descriptor_procedure(descriptor) == TAM_PROCEDURE_REPEATED) {
        layout = tam_layout_read(object);
        object.bytes -= tam_layout_trailer_bytes(layout);
    }
    const tam_word *word = (const tam_word *)object.begin;
    const tam_word *end = word + object.bytes / sizeof *word;
    for (size_t index = layout.phase; word < end; word++) {
        if (*word - tam_space.base < tam_space.bytes && is_pointer(layout.descriptor, index))
            tam_mark_word(marker, *word, word, TAM_REACH_HEAP);
        if (++index == layout.stride)
            index = 0;
    }
}
