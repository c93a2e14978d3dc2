// Batches of watched objects.
//
// A test stores a batch in the one place under test with hold(), calls collect(), and asks
// check_held() whether every object survived. Then it calls drop() and check_reclaimed(). Each
// object has a disappearing link and canary contents, so a lost one is seen whether or not its
// memory was reused. Stale words may keep a tenth of a dead batch.
#pragma once

#include "check.h"

#include <gc.h>

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { HELD = 100 }; // The usual size of a batch.

typedef void *volatile slot;

struct batch {
    const char *where; // Names the place under test in failure messages.
    size_t count;
    GC_hidden_pointer *link; // Zeroed by the collector when an object dies.
};

// Wipes the dead part of the stack, where stale pointers could hide a fault.
OUTLINE void scrub(void)
{
    char dead[32 * 1024];
    explicit_bzero(dead, sizeof dead);
}

static inline size_t object_words(size_t i)
{
    return i % 50 == 49 ? 700 : 2 + 2 * (i % 8);
}

static inline uint64_t canary(const struct batch *b, size_t i, size_t word)
{
    return ((uint64_t)(uintptr_t)&b->link[i] << 8) ^ word ^ 0xCA5E000000000000u;
}

OUTLINE struct batch *batch_new(const char *where, size_t count)
{
    struct batch *b = (struct batch *)malloc(sizeof *b);
    GC_hidden_pointer *link = (GC_hidden_pointer *)calloc(count, sizeof *link);
    CHECK(b && link, "%s: malloc failed", where);
    b->where = where;
    b->count = count;
    b->link = link;
    return b;
}

// Allocates object i of a batch. The caller gets the only pointer to it.
OUTLINE void *batch_object(struct batch *b, size_t i)
{
    uint64_t *object = (uint64_t *)GC_MALLOC(object_words(i) * sizeof *object);
    CHECK(object, "%s: GC_malloc returned NULL", b->where);
    for (size_t word = 0; word < object_words(i); word++)
        object[word] = canary(b, i, word);
    b->link[i] = GC_HIDE_POINTER(object);
    CHECK(GC_GENERAL_REGISTER_DISAPPEARING_LINK((void **)&b->link[i], object) == GC_SUCCESS,
          "%s: cannot register a disappearing link", b->where);
    return object;
}

OUTLINE size_t batch_dead(const struct batch *b)
{
    size_t dead = 0;
    for (size_t i = 0; i < b->count; i++)
        dead += b->link[i] == 0;
    return dead;
}

OUTLINE void check_object(const struct batch *b, size_t i, const void *object)
{
    CHECK(b->link[i], "%s: %zu of %zu live objects were collected", b->where, batch_dead(b),
          b->count);
    CHECK(b->link[i] == GC_HIDE_POINTER(object), "%s: pointer %zu changed", b->where, i);
    for (size_t word = 0; word < object_words(i); word++)
        CHECK(((const uint64_t *)object)[word] == canary(b, i, word),
              "%s: live object %zu was overwritten", b->where, i);
}

// Fills the slots with a new batch, and leaves no other pointers to it.
OUTLINE struct batch *hold(const char *where, slot *slots, size_t count)
{
    struct batch *b = batch_new(where, count);
    for (size_t i = 0; i < count; i++)
        slots[i] = batch_object(b, i);
    scrub();
    return b;
}

OUTLINE void check_held(const struct batch *b, slot *slots)
{
    for (size_t i = 0; i < b->count; i++)
        check_object(b, i, slots[i]);
    scrub();
}

OUTLINE void drop(slot *slots, size_t count)
{
    for (size_t i = 0; i < count; i++)
        slots[i] = NULL;
}

// Allocates garbage of the sizes batches use, to overwrite anything freed.
OUTLINE void churn(void)
{
    for (size_t i = 0; i < 5000; i++) {
        size_t size = object_words(i) * sizeof(uint64_t);
        void *garbage = GC_MALLOC(size);
        CHECK(garbage, "GC_malloc returned NULL with little live data");
        memset(garbage, 0xEE, size);
        GC_reachable_here(garbage);
    }
}

OUTLINE void collect(void)
{
    for (int round = 0; round < 2; round++) {
        scrub();
        GC_gcollect();
        churn();
    }
}

OUTLINE void check_reclaimed(const struct batch *b)
{
    for (int tries = 0; batch_dead(b) * 10 < b->count * 9; tries++) {
        CHECK(tries < 5, "%s: only %zu of %zu dead objects were reclaimed", b->where, batch_dead(b),
              b->count);
        collect();
    }
}

// Checks that garbage still gets reclaimed.
OUTLINE void control(void)
{
    struct batch *b = batch_new("control", 1000);
    for (size_t i = 0; i < b->count; i++)
        batch_object(b, i);
    check_reclaimed(b);
}
