// A bit for each granule of the heap, set if a weak table may have an entry whose key is there.
//
// With it, freeing an object by hand costs a look-up for each entry in it rather than for each of
// its words, and takes no lock if there is none. A bit outlives its entry until then.
#pragma once

#include "gc/heap/object.h"

// Sets the bit of a key, if that is in the heap. False if memory is exhausted. Needs the collector
// lock, as does tam_places_take.
bool tam_places_note(const void *key);
// Clears the object's bits, and passes on the granules that had one.
void tam_places_take(struct tam_object object, void (*take)(char *granule));

// Takes no lock. The caller is freeing the object.
bool tam_places_any_within(struct tam_object object);
