// Scenes: something that a program does, tried at each stage of a concurrent collection.
//
// Marking meets the holder first, then a long list, and at its end the source, which has the only
// pointers to a batch. A scene takes those pointers out of the source, which is then cleared. So in
// most stages they go from where the marker has yet to look to where it has been.
//
// With SCENE_BARRIER set, userfaultfd is forbidden and Boehm's manual mode is on.
#pragma once

#include "tests/support/batch.h"

#include <criterion/criterion.h>
#include <stdbool.h>
#include <tamis.h>

#define HELD_BYTES (HELD * sizeof(slot))

// A function that is NULL does the plain thing.
struct scene {
    slot *(*prepare)(void);                  // Makes the holder, before the collection.
    void (*act)(slot *holder, slot *source); // During it. Copies the batch to the holder.
    slot *(*find)(slot *holder);             // After it. Returns where the batch is: the holder.
    void (*clean_up)(slot *holder);
    bool is_weak; // The source is cleared before the collection, and only the links are left.
};

extern struct batch *scene_batch;

// Checks at each stage that the batch survives, and that garbage dies.
void play(struct scene scene);

// A suite's `init`. Skips the test if writes cannot be tracked.
void start_incremental_mode(void);

void start_cycle(void);
// Ends the collection under way, if any, and checks the batch.
void finish_and_check(slot *slots);
// Finishes one that starts now.
void run_cycle(void);
// Enough live objects that no collection fits in a pause. They stay for good.
void add_ballast(void);

static inline void put(slot *place, const void *pointer)
{
    GC_ptr_store_and_dirty((void *)place, pointer);
}

void copy_batch(slot *to, slot *from);
slot *new_copy(slot *source);
// For a scene whose batch is in the object that the holder's first slot points to.
slot *in_first_slot(slot *holder);
