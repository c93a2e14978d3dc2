// What a garbage-collected language gives its programs: growing vectors, strings and records.
#pragma once

#include "../workloads/bench.h"

#include <stdbool.h>

// A new `struct tag` with the given fields.
#define NEW(tag, ...)                                                                              \
    ({                                                                                             \
        struct tag *made = GC_NEW(struct tag);                                                     \
        *made = (struct tag){__VA_ARGS__};                                                         \
        made;                                                                                      \
    })

struct vector {
    size_t count, capacity;
    void **items;
};

static inline void push(struct vector *vector, void *item)
{
    if (vector->count == vector->capacity) {
        vector->capacity = vector->capacity ? 2 * vector->capacity : 4;
        vector->items = GC_REALLOC(vector->items, vector->capacity * sizeof *vector->items);
    }
    vector->items[vector->count++] = item;
}

static inline char *string_of(const char *text, size_t length)
{
    char *string = memcpy(GC_MALLOC_ATOMIC(length + 1), text, length);
    string[length] = '\0';
    return string;
}

static inline char *concatenate(const char *left, const char *right)
{
    char *string = GC_MALLOC_ATOMIC(strlen(left) + strlen(right) + 1);
    stpcpy(stpcpy(string, left), right);
    return string;
}

// A string of letters that depends on `key` and `length` alone.
static inline char *text_for(uint64_t key, size_t length)
{
    char *text = memset(GC_MALLOC_ATOMIC(length + 1), 'a' + (int)(key % 26), length);
    for (size_t i = 0; i < length && key; i++, key >>= 4)
        text[i] = (char)('a' + (key & 15));
    text[length] = '\0';
    return text;
}

static inline uint32_t below(uint64_t *seed, uint32_t limit)
{
    return (next_random(seed) >> 32) * limit >> 32;
}

// Small numbers are much likelier than large ones, as with sizes and popularity.
static inline uint32_t skewed(uint64_t *seed, uint32_t limit)
{
    return below(seed, 1 + below(seed, 1 + below(seed, limit)));
}
