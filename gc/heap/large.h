// Objects too large for any size class: each is a block of its own.
#pragma once

#include "gc/heap/block.h"
#include "gc/heap/pages.h"

// More than any address space that the heap can have. Keeps size arithmetic from overflowing.
#define TAM_MAX_OBJECT (TAM_GIB << 10)

TAM_INLINE size_t tam_large_pages(size_t bytes)
{
    return tam_align_up(bytes, TAM_PAGE) / TAM_PAGE;
}

// Takes the pages for an object, which no collection sees or frees until it is published.
// Needs the collector lock.
struct tam_grant tam_large_claim(unsigned kind, size_t pages, size_t alignment);

// Starts the object with a copy of `prefix`, clears the rest if its kind asks for that, and makes
// it an object. Takes no lock.
void *tam_large_publish(struct tam_grant grant, const void *prefix, size_t prefix_bytes);

// These need the collector lock. Growing fails unless the pages that follow are free.
bool tam_large_grow(struct tam_page *block, size_t pages);
void tam_large_shrink(struct tam_page *block, size_t pages);
void tam_large_free(struct tam_page *block);
