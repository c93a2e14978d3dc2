// Pointers with tags, and compressed ones.
#include "tests/api/cycles.h"
#include "tests/support/process.h"

#include <gc/gc_mark.h>

#include <signal.h>

TestSuite(tags, .timeout = 120);

enum { PLACES = 8 };

static GC_word tag;
static slot holders[COUNT];
static slot in_data[COUNT];

static void *tagged(const void *pointer)
{
    return (void *)((GC_word)pointer >> GC_get_pointer_shift() | tag);
}

static void *untagged(const void *word)
{
    return (void *)(((GC_word)word & GC_get_pointer_mask()) << GC_get_pointer_shift());
}

static struct GC_ms_entry *push_second_word(GC_word *object, struct GC_ms_entry *top,
                                            struct GC_ms_entry *limit, GC_word env)
{
    (void)env;
    return GC_MARK_AND_PUSH((void *)object[1], top, limit, (void **)object + 1);
}

// Each sort of object whose second word is scanned.
static void *new_holder(size_t place, int kind)
{
    static const size_t sizes[] = {16, 1000, 100000};
    if (place < 3)
        return GC_malloc(sizes[place]);
    if (place == 3)
        return GC_malloc_explicitly_typed(32, describe("-p"));
    if (place == 4)
        return GC_calloc_explicitly_typed(4, 16, describe("-p"));
    return GC_generic_malloc(32, kind);
}

static slot *place_of(size_t i, slot *stack)
{
    size_t place = i % PLACES;
    return place == 7 ? &stack[i] : place == 6 ? &in_data[i] : (slot *)untagged(holders[i]) + 1;
}

OUTLINE void store_all(struct batch *b, slot *stack)
{
    for (size_t i = 0; i < COUNT; i++)
        *place_of(i, stack) = b ? tagged(batch_object(b, i)) : NULL;
}

static void check_tags(GC_word mask, unsigned shift, GC_word bits)
{
    GC_set_pointer_mask(mask);
    GC_set_pointer_shift(shift);
    tag = bits;
    GC_word procedure = GC_MAKE_PROC(GC_new_proc(push_second_word), 0);
    int kind = (int)GC_new_kind(GC_new_free_list(), procedure, 0, 1);
    FILL(holders, tagged(new_holder(i % PLACES, kind)));
    void *volatile plain = GC_malloc(40);
    GC_gcollect();

    slot stack[COUNT] = {0};
    struct batch *b = batch_new("tagged pointers", COUNT);
    store_all(b, stack);
    many_cycles();
    for (size_t i = 0; i < COUNT; i++)
        check_object(b, i, untagged(*place_of(i, stack)));
    cr_assert_eq(GC_base(plain), plain);
    store_all(NULL, stack);
    check_reclaimed(b);
}

Test(tags, in_the_high_bits_are_masked_off)
{
    check_tags(~(GC_word)0 >> 16, 0, (GC_word)0xFFF9 << 48);
}

Test(tags, in_the_low_bits_need_no_interior_pointers)
{
    GC_set_all_interior_pointers(0);
    check_tags(~(GC_word)7, 0, 5);
}

Test(tags, beside_a_compressed_pointer_are_seen_by_the_verifier_and_concurrent_marking)
{
    setenv("TAMIS_VERIFY", "1", 1);
    setenv("GC_PAUSE_TIME_TARGET", "0", 1);
    check_tags(UINT32_MAX, 3, (GC_word)4 << 32);
}

Test(tags, that_are_not_declared_keep_nothing)
{
    tag = (GC_word)0xFFF9 << 48;
    struct batch *b = batch_new("undeclared tags", COUNT);
    FILL(in_data, tagged(batch_object(b, i)));
    check_reclaimed(b);
}

static void narrow_too_late(void)
{
    GC_INIT();
    GC_set_pointer_mask(UINT32_MAX);
}

static void narrow_too_far(void)
{
    GC_set_pointer_mask(UINT32_MAX);
    GC_INIT();
}

static void shift_too_far(void)
{
    GC_set_pointer_shift(64);
}

static void check_refused(void (*mistake)(void), const char *message)
{
    struct outcome got = run_function(mistake);
    cr_assert_eq(got.status, 128 + SIGABRT);
    assert_contains(got.err, message);
}

Test(tags, that_cannot_reach_the_heap_are_refused)
{
    check_refused(narrow_too_late, "before GC_INIT");
    check_refused(narrow_too_far, "35 bits");
    check_refused(shift_too_far, "bits of a word");
}
