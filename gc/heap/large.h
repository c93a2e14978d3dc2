// Objects too large for any size class: each has whole pages to itself.
// Needs the heap lock, except where noted.
#pragma once

#include "gc/heap/object.h"
#include "gc/heap/pages.h"

// More than any address space that the heap can have. Keeps size arithmetic from overflowing.
#define TAM_MAX_OBJECT (TAM_GIB << 10)

TAM_INLINE size_t tam_large_pages(size_t bytes)
{
    return tam_align_up(bytes, TAM_PAGE) / TAM_PAGE;
}

// Takes the pages for an object, which no collection sees or frees until it is published.
struct tam_grant tam_large_claim(unsigned kind, size_t pages, size_t alignment);

// Starts the object with a copy of `prefix`, clears the rest if its kind asks for that, and makes
// it an object. The heap lock must not be held.
void *tam_large_publish(struct tam_grant grant, const void *prefix, size_t prefix_bytes);

// Growing fails unless the pages that follow are free.
bool tam_large_grow(struct tam_object object, size_t pages);
void tam_large_shrink(struct tam_object object, size_t pages);
void tam_large_free(struct tam_object object);

typedef uint32_t __attribute__((aligned(1), may_alias)) tam_spare_count;

// How many bytes at the object's end the program has never asked for, or 0 if that is not known.
// It is kept in the table of classes, of which a large object needs only one byte. Takes no lock.
TAM_INLINE tam_spare_count *tam_large_unasked(const void *begin)
{
    return (tam_spare_count *)(tam_class_at(tam_granule_of(begin)) + 1);
}
