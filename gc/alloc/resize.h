// Changing an object's size while keeping its kind, attributes and layout. No lock may be held.
#pragma once

#include "gc/heap/object.h"

// The bytes that the program may use: the cell less its padding or trailer.
size_t tam_capacity(struct tam_object object);

// Makes the object hold `bytes` without moving it, if that is possible and wastes little. If it may
// hold pointers, all that it gains from `kept` on, and all that it loses, is then zero.
bool tam_resize_in_place(struct tam_object object, size_t kept, size_t bytes);

// A new object like this one that holds `bytes` and starts with a copy of `kept` bytes from
// `offset`. NULL if memory is exhausted.
void *tam_resize_by_copy(struct tam_object object, size_t offset, size_t kept, size_t bytes);

// As GC_realloc does it, for a size other than 0.
void *tam_reallocate(void *begin, size_t bytes);
