// Storing, freeing, resizing and changing attributes during a collection.
#include "scene.h"

#include <gc/gc_inline.h>
#include <gc/gc_typed.h>

TestSuite(blocks, .init = start_incremental_mode, .timeout = 200);

enum { LARGE = 80 * 1024 };

static void *allocate_typed(size_t bytes)
{
    // Word 127 is no pointer, so this takes a long bitmap.
    static GC_descr layout;
    if (!layout)
        layout = GC_make_descriptor((GC_word[]){~(GC_word)0, ~(GC_word)0 >> 1, 1}, 129);
    return GC_malloc_explicitly_typed(bytes, layout);
}

static void *(*allocate)(size_t) = GC_malloc;
static size_t bytes = HELD_BYTES;

static slot *new_holder(void)
{
    return allocate(bytes);
}

static slot *end_of_large(void)
{
    return (slot *)((char *)GC_malloc(LARGE) + LARGE - HELD_BYTES);
}

static void free_holder(slot *holder)
{
    GC_free((void *)holder);
}

Test(blocks, pointers_move_to_a_small_object)
{
    play((struct scene){0});
}

Test(blocks, pointers_move_to_the_end_of_a_large_object)
{
    play((struct scene){.prepare = end_of_large});
}

Test(blocks, pointers_move_to_a_typed_object)
{
    allocate = allocate_typed;
    play((struct scene){.prepare = new_holder});
}

Test(blocks, pointers_move_to_an_uncollectable_object)
{
    allocate = GC_malloc_uncollectable;
    play((struct scene){.prepare = new_holder, .clean_up = free_holder});
}

static void hang_copy(slot *holder, slot *source)
{
    put(holder, (void *)new_copy(source));
}

Test(blocks, pointers_move_to_a_new_object)
{
    play((struct scene){.act = hang_copy, .find = in_first_slot});
}

static void copy_and_report(slot *holder, slot *source)
{
    memcpy((void *)holder, (void *)source, HELD_BYTES);
    GC_debug_end_stubborn_change((void *)holder);
}

static void copy_with_checks(slot *holder, slot *source)
{
    for (size_t i = 0; i < HELD; i++)
        GC_debug_ptr_store_and_dirty((void *)&holder[i], source[i]);
}

Test(blocks, a_whole_object_is_reported_by_the_debugging_call)
{
    play((struct scene){.act = copy_and_report});
}

Test(blocks, each_store_is_reported_by_the_debugging_call)
{
    play((struct scene){.act = copy_with_checks});
}

// The holder is the program's array of lists. Its pairs were made, and marked, before.
static slot *new_lists(void)
{
    void **lists = GC_malloc(HELD_BYTES);
    void *pair;
    GC_CONS(pair, NULL, NULL, lists);
    GC_reachable_here(pair);
    return (slot *)lists;
}

static void cons_batch(slot *holder, slot *source)
{
    void *pairs = NULL;
    for (size_t i = HELD; i-- > 0;)
        GC_CONS(pairs, source[i], pairs, (void **)holder);
    put(&holder[HELD - 1], pairs);
}

static slot *unpack_pairs(slot *holder)
{
    slot *slots = GC_malloc(HELD_BYTES);
    void **pair = holder[HELD - 1];
    for (size_t i = 0; i < HELD; i++, pair = pair[1])
        slots[i] = pair[0];
    return slots;
}

Test(blocks, pointers_move_to_pairs_from_an_inline_list)
{
    play((struct scene){.prepare = new_lists, .act = cons_batch, .find = unpack_pairs});
}

// The holder points to the victims. Each is freed, and a new object takes its place.
static size_t victims;

static slot *new_victims(void)
{
    slot *holder = GC_malloc(victims * sizeof *holder);
    for (size_t i = 0; i < victims; i++)
        put(&holder[i], allocate(bytes));
    return holder;
}

static void replace_victims(slot *holder, slot *source)
{
    for (size_t i = victims; i-- > 0;) {
        GC_free(holder[i]);
        slot *object = allocate(bytes);
        CHECK(!object[0] && !object[HELD - 1], "a reused cell was not cleared");
        for (size_t j = 0; j < HELD; j++)
            object[j] = source[j];
        put(&holder[i], (void *)object);
    }
}

static void check_and_free_victims(slot *holder)
{
    for (size_t i = 0; i < victims; i++) {
        CHECK(GC_base(holder[i]) == holder[i], "an object in a reused cell was collected");
        check_held(scene_batch, holder[i]);
        GC_free(holder[i]);
        holder[i] = NULL;
    }
}

// With many, the markers stay careful and the lock-free way opens again.
static void play_freeing(void *(*allocator)(size_t), size_t size, size_t count)
{
    allocate = allocator;
    bytes = size;
    victims = count;
    play(
        (struct scene){new_victims, replace_victims, in_first_slot, check_and_free_victims, false});
}

#define FREEING(name, allocator, size)                                                             \
    Test(blocks, a_few_##name##_objects_are_freed)                                                 \
    {                                                                                              \
        play_freeing(allocator, size, 3);                                                          \
    }                                                                                              \
    Test(blocks, many_##name##_objects_are_freed)                                                  \
    {                                                                                              \
        play_freeing(allocator, size, 100);                                                        \
    }

FREEING(small, GC_malloc, HELD_BYTES)
FREEING(large, GC_malloc, LARGE)
FREEING(typed, allocate_typed, HELD_BYTES)
FREEING(large_typed, allocate_typed, LARGE)
FREEING(uncollectable, GC_malloc_uncollectable, HELD_BYTES)

static size_t new_bytes;

// The batch goes to the start before the resize, and from there to the new end.
static void resize_victim(slot *holder, slot *source)
{
    copy_batch(holder[0], source);
    drop(source, HELD);
    slot *object = GC_realloc(holder[0], new_bytes);
    put(holder, (void *)object);
    copy_batch(object + new_bytes / sizeof *object - HELD, object);
    drop(object, HELD);
}

static slot *at_new_end(slot *holder)
{
    return (slot *)holder[0] + new_bytes / sizeof *holder - HELD;
}

static void play_resizing(size_t from, size_t to)
{
    victims = 1;
    bytes = from;
    new_bytes = to;
    play((struct scene){.prepare = new_victims, .act = resize_victim, .find = at_new_end});
}

Test(blocks, a_small_object_grows)
{
    play_resizing(HELD_BYTES, 3 * HELD_BYTES);
}

Test(blocks, a_large_object_grows)
{
    play_resizing(LARGE, 3 * (size_t)LARGE);
}

Test(blocks, a_large_object_shrinks)
{
    play_resizing(4 * (size_t)LARGE, LARGE);
}

static void append_batch(slot *holder, slot *source)
{
    CHECK(tamis_append((void *)holder, 0, (void *)source, HELD_BYTES, 0) == holder, "it moved");
}

Test(blocks, a_slice_is_appended_to)
{
    play((struct scene){.act = append_batch});
}

static void make_scanned(slot *holder, slot *source)
{
    memcpy((void *)holder, (void *)source, HELD_BYTES);
    CHECK(tamis_set_attributes((void *)holder, TAMIS_SCANNED | TAMIS_COLLECTABLE) == 0, "refused");
}

Test(blocks, an_object_becomes_scanned)
{
    allocate = GC_malloc_atomic;
    play((struct scene){.prepare = new_holder, .act = make_scanned});
}

static GC_hidden_pointer pinned;

static void pin_copy(slot *holder, slot *source)
{
    (void)holder;
    slot *copy = new_copy(source);
    CHECK(tamis_set_attributes((void *)copy, TAMIS_SCANNED) == 0, "refused");
    pinned = GC_HIDE_POINTER(copy);
}

static slot *unpin(slot *holder)
{
    put(holder, GC_REVEAL_POINTER(pinned));
    CHECK(tamis_set_attributes(holder[0], TAMIS_SCANNED | TAMIS_COLLECTABLE) == 0, "refused");
    return holder[0];
}

Test(blocks, an_object_becomes_uncollectable)
{
    play((struct scene){.act = pin_copy, .find = unpin});
}
