// Collections that allocation brings on. Unlike those of GC_gcollect they may be young, so a suite
// that uses them is run with TAMIS_YOUNG both off and always.
#pragma once

#include "tests/support/batch.h"

#include <criterion/criterion.h>
#include <gc/gc_typed.h>

#include <stdbool.h>

enum { COUNT = 300, MOST = COUNT * 9 / 10 };

// Fills what the last collection freed with garbage, until the next.
OUTLINE void cycle(void)
{
    scrub();
    GC_word number = GC_get_gc_no();
    for (size_t i = 0; GC_get_gc_no() == number; i++) {
        size_t bytes = i % 4 ? object_words(i) * sizeof(uint64_t) : 3000;
        void *garbage = GC_malloc(bytes);
        CHECK(garbage, "GC_malloc returned NULL with little live data");
        memset(garbage, 0xEE, bytes);
        GC_reachable_here(garbage);
    }
}

// More than the longest series of young collections, so one of them is full.
OUTLINE void many_cycles(void)
{
    for (int i = 0; i < 18; i++)
        cycle();
}

#define EVENTUALLY(condition)                                                                      \
    for (int cycles = 0; !(condition); cycles++) {                                                 \
        cr_assert_lt(cycles, 100, "still not true: %s", #condition);                               \
        cycle();                                                                                   \
    }

// Makes the holders old, stores a new object in their words, and checks which of those words keep
// it. The pattern has 'p' for a word that must, '-' for one that must not, and '.' for one to skip.
OUTLINE void check_words(slot holders[COUNT], const char *pattern)
{
    size_t words = strlen(pattern);
    struct batch **batches = calloc(words, sizeof *batches);
    GC_gcollect();
    for (size_t word = 0; word < words; word++) {
        batches[word] = batch_new(pattern, COUNT);
        for (size_t i = 0; pattern[word] != '.' && i < COUNT; i++)
            ((slot *)holders[i])[word] = batch_object(batches[word], i);
    }
    cycle();
    cycle();
    GC_gcollect();
    for (size_t word = 0; word < words; word++) {
        for (size_t i = 0; pattern[word] == 'p' && i < COUNT; i++)
            check_object(batches[word], i, ((slot *)holders[i])[word]);
        if (pattern[word] == '-')
            cr_assert_geq(batch_dead(batches[word]), MOST, "word %zu of %s was scanned", word,
                          pattern);
    }
}

// The layout of such a pattern.
OUTLINE GC_descr describe(const char *pattern)
{
    GC_word bitmap[4] = {0};
    for (size_t word = 0; pattern[word]; word++)
        if (pattern[word] == 'p')
            GC_set_bit(bitmap, word);
    return GC_make_descriptor(bitmap, strlen(pattern));
}

// Fills an array of COUNT slots with the values of an expression, which may use `i`.
#define FILL(slots, expression)                                                                    \
    for (size_t i = 0; i < COUNT; i++)                                                             \
    (slots)[i] = (expression)

// Links to objects that exist already.
OUTLINE struct batch *watch(slot objects[COUNT])
{
    struct batch *b = batch_new("watched", COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        b->link[i] = GC_HIDE_POINTER(objects[i]);
        GC_general_register_disappearing_link((void **)&b->link[i], GC_base(objects[i]));
    }
    return b;
}

static inline bool is_filled(const void *block, size_t bytes, int byte)
{
    const unsigned char *first = block;
    return bytes == 0 || (*first == byte && memcmp(first, first + 1, bytes - 1) == 0);
}

static inline size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

#define assert_contains(text, part) cr_assert(strstr(text, part), "no '%s' in: %.1000s", part, text)

// Every size up to 600 bytes, then a growing step to past the largest size class.
#define FOR_EACH_SIZE(bytes)                                                                       \
    for (size_t(bytes) = 0; (bytes) < 300000; (bytes) += (bytes) < 600 ? 1 : (bytes) / 23)
