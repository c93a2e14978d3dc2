// Kinds, descriptors, mark procedures, marks and the roots callback.
#include "tests/api/cycles.h"

#include <gc/gc_gcj.h>
#include <gc/gc_mark.h>

TestSuite(kinds, .timeout = 60);

#define WORD_BIT(index) ((GC_word)1 << (63 - (index)))

static slot objects[COUNT];

static int new_kind(GC_word descriptor, int adds_size)
{
    return (int)GC_new_kind(GC_new_free_list(), descriptor, adds_size, 1);
}

static void check_kind(GC_word descriptor, int adds_size, const char *pattern)
{
    int kind = new_kind(descriptor, adds_size);
    FILL(objects, GC_generic_malloc(strlen(pattern) * sizeof(void *) + (i % 50 ? 0 : 20000), kind));
    cr_assert_eq(GC_get_kind_and_size(objects[0], NULL), kind);
    check_words(objects, pattern);
}

Test(kinds, a_length_scans_a_prefix)
{
    check_kind(GC_DS_LENGTH | 16, 0, "pp---");
    check_kind(GC_DS_LENGTH, 0, "---");
    check_kind(GC_DS_LENGTH, 1, "ppppp");
}

Test(kinds, a_length_may_count_back_from_the_end)
{
    int kind = new_kind((GC_word)-16 | GC_DS_LENGTH, 1);
    FILL(objects, GC_generic_malloc(47, kind));
    check_words(objects, "pppp-");
}

Test(kinds, a_bitmap_scans_its_words)
{
    check_kind(GC_DS_BITMAP | WORD_BIT(0) | WORD_BIT(3), 0, "p--p-");
}

static void *with_word(void *object, size_t index, GC_word value)
{
    ((GC_word *)object)[index] = value;
    return object;
}

Test(kinds, a_descriptor_may_lie_in_the_object)
{
    int kind = new_kind(GC_DS_PER_OBJECT | 8, 0);
    FILL(objects, with_word(GC_generic_malloc(32, kind), 1, GC_DS_BITMAP | WORD_BIT(2)));
    check_words(objects, "-.p-");
}

Test(kinds, a_descriptor_may_lie_in_the_type)
{
    static GC_word type[] = {0, 0, GC_DS_BITMAP | WORD_BIT(1)};
    int kind = new_kind((GC_word)(-16 - GC_INDIR_PER_OBJ_BIAS) | GC_DS_PER_OBJECT, 0);
    FILL(objects, with_word(GC_generic_malloc(32, kind), 0, (GC_word)type));
    check_words(objects, ".p--");
}

static struct GC_ms_entry *mark_word(GC_word *object, struct GC_ms_entry *top,
                                     struct GC_ms_entry *limit, GC_word index)
{
    return GC_MARK_AND_PUSH((void *)object[index], top, limit, (void **)&object[index]);
}

Test(kinds, a_procedure_gets_its_environment)
{
    unsigned procedure = GC_new_proc(mark_word);
    cr_assert_geq(procedure, GC_RESERVED_MARK_PROCS);
    check_kind(GC_MAKE_PROC(procedure, 2), 0, "--p-");
    GC_start_mark_threads();
    check_kind(GC_MAKE_PROC(procedure, 1), 0, "-p--");
}

struct table {
    slot *slots; // From malloc, so the collector cannot see it change.
    size_t length;
};

static struct GC_ms_entry *mark_table(GC_word *object, struct GC_ms_entry *top,
                                      struct GC_ms_entry *limit, GC_word unused)
{
    (void)unused;
    const struct table *table = (struct table *)object;
    for (size_t i = 0; i < table->length; i++)
        top = GC_MARK_AND_PUSH(table->slots[i], top, limit, (void **)&table->slots[i]);
    return top;
}

Test(kinds, a_procedure_may_push_any_number_of_pointers_from_anywhere)
{
    enum { LENGTH = 200000 };
    int kind = new_kind(GC_MAKE_PROC(GC_new_proc(mark_table), 0), 0);
    FILL(objects, GC_generic_malloc(sizeof(struct table), kind));
    slot *slots = calloc(LENGTH, sizeof *slots);
    *(struct table *)objects[7] = (struct table){slots, LENGTH};
    GC_gcollect();
    struct batch *b = hold("table", slots, LENGTH);
    cycle();
    cycle();
    check_held(b, slots);
    ((struct table *)objects[7])->length = 0;
    check_reclaimed(b);
}

enum { ALIVE = 0x11fe, FREED = 0xdead };
static size_t calls_on_freed;

static struct GC_ms_entry *count_if_freed(GC_word *object, struct GC_ms_entry *top,
                                          struct GC_ms_entry *limit, GC_word unused)
{
    (void)limit, (void)unused;
    calls_on_freed += object[1] == FREED;
    return top;
}

Test(kinds, a_stray_pointer_to_a_dead_object_calls_no_procedure)
{
    static slot neighbours[COUNT];
    int kind = new_kind(GC_MAKE_PROC(GC_new_proc(count_if_freed), 0), 0);
    for (size_t i = 0; i < COUNT; i++) {
        neighbours[i] = with_word(GC_generic_malloc(16, kind), 1, ALIVE);
        objects[i] = (void *)GC_HIDE_POINTER(with_word(GC_generic_malloc(16, kind), 1, FREED));
    }
    collect();
    FILL(objects, GC_REVEAL_POINTER(objects[i]));
    calls_on_freed = 0;
    GC_gcollect();
    cr_assert_lt(calls_on_freed, COUNT - MOST);
    cr_assert_eq(((GC_word *)neighbours[0])[1], ALIVE);
}

Test(kinds, realloc_keeps_a_custom_kind)
{
    int kind = new_kind(GC_DS_BITMAP | WORD_BIT(1), 0);
    FILL(objects, GC_realloc(GC_generic_malloc(16, kind), i % 50 ? 200 : 30000));
    check_words(objects, "-p--");
}

Test(kinds, an_uncollectable_object_of_a_custom_kind_is_a_root)
{
    static GC_hidden_pointer hidden[COUNT];
    int kind = new_kind(GC_DS_BITMAP | WORD_BIT(1), 0);
    struct batch *b = batch_new("uncollectable", COUNT);
    FILL(hidden, GC_HIDE_POINTER(with_word(GC_generic_malloc_uncollectable(16, kind), 1,
                                           (GC_word)batch_object(b, i))));
    many_cycles();
    FILL(objects, ((void **)GC_REVEAL_POINTER(hidden[i]))[1]);
    check_held(b, objects);
}

static void *make_kind_under_lock(void *kind)
{
    GC_word descriptor = GC_MAKE_PROC(GC_new_proc_inner(mark_word), 0);
    *(int *)kind = (int)GC_new_kind_inner(GC_new_free_list_inner(), descriptor, 0, 1);
    return kind;
}

Test(kinds, the_inner_calls_work_under_the_lock)
{
    int kind;
    cr_assert_eq(GC_call_with_alloc_lock(make_kind_under_lock, &kind), &kind);
    FILL(objects, GC_generic_malloc_ignore_off_page(16, kind));
    check_words(objects, "p-");
}

static struct GC_ms_entry *mark_gcj(GC_word *object, struct GC_ms_entry *top,
                                    struct GC_ms_entry *limit, GC_word is_debugging)
{
    return mark_word(is_debugging ? GC_USR_PTR_FROM_BASE(object) : object, top, limit, 3);
}

Test(kinds, gcj_objects_follow_their_type)
{
    static GC_word by_bitmap[] = {0, GC_DS_BITMAP | WORD_BIT(2)};
    static GC_word by_length[] = {0, GC_DS_LENGTH | 16};
    static GC_word by_procedure[] = {0, GC_MAKE_PROC(GC_GCJ_RESERVED_MARK_PROC_INDEX, 0)};
    GC_init_gcj_malloc(GC_GCJ_RESERVED_MARK_PROC_INDEX, (void *)mark_gcj);
    FILL(objects, GC_gcj_malloc(32, by_bitmap));
    cr_assert(*(void **)objects[0] == by_bitmap && is_filled((void **)objects[0] + 1, 24, 0));
    cr_assert_eq(GC_get_kind_and_size(objects[0], NULL), GC_gcj_kind);
    check_words(objects, ".-p-");
    FILL(objects, GC_gcj_malloc_ignore_off_page(i % 50 ? 32 : 20000, by_length));
    check_words(objects, ".p--");
    FILL(objects, GC_gcj_malloc(32, by_procedure));
    check_words(objects, ".--p");

    FILL(objects, GC_debug_gcj_malloc(32, by_bitmap, GC_EXTRAS));
    cr_assert_eq(*(void **)objects[0], by_bitmap);
    cr_assert_eq(GC_get_kind_and_size(GC_base(objects[0]), NULL), GC_gcj_debug_kind);
    check_words(objects, ".--p");
}

static slot *outside;
static GC_push_other_roots_proc previous_hook;

static void push_three_ways(void)
{
    GC_push_all((void *)outside, (void *)(outside + 100));
    GC_push_conditional((void *)(outside + 100), (void *)(outside + 200), 1);
    // A buffer that is wiped at once, of pointers into the objects.
    for (size_t i = 200; i < COUNT; i++) {
        slot copy = outside[i] ? (char *)outside[i] + 9 : NULL;
        GC_push_all_eager((void *)&copy, (void *)(&copy + 1));
        copy = NULL;
    }
    previous_hook();
}

Test(kinds, the_roots_callback_pushes_ranges)
{
    GC_set_all_interior_pointers(0);
    GC_INIT();
    outside = calloc(COUNT, sizeof *outside);
    previous_hook = GC_get_push_other_roots();
    GC_set_push_other_roots(push_three_ways);
    cr_assert_eq(GC_push_other_roots, push_three_ways);
    GC_gcollect();
    struct batch *b = hold("pushed", outside, COUNT);
    many_cycles();
    check_held(b, outside);
    GC_push_other_roots = previous_hook;
    check_reclaimed(b);
}

static void mark_without_scanning(void)
{
    for (size_t i = 0; i < COUNT; i++)
        if (outside[i])
            GC_set_mark_bit(outside[i]);
    previous_hook();
}

Test(kinds, a_set_mark_keeps_an_object_but_not_its_referents)
{
    GC_INIT();
    outside = calloc(COUNT, sizeof *outside);
    previous_hook = GC_get_push_other_roots();
    GC_set_push_other_roots(mark_without_scanning);
    FILL(outside, GC_malloc(16));
    struct batch *b = watch(outside);
    check_words(outside, "--");
    cr_assert_eq(batch_dead(b), 0);
}

static void count_reachable(void *object, size_t size, void *count)
{
    *(size_t *)count += size == GC_size(object) && size == 208;
}

Test(kinds, marks_tell_what_the_last_collection_found)
{
    FILL(objects, GC_malloc(200));
    drop(objects, COUNT / 2);
    scrub();
    GC_gcollect();
    size_t count = 0;
    GC_alloc_lock();
    GC_enumerate_reachable_objects_inner(count_reachable, &count);
    void *last = objects[COUNT - 1];
    bool was_marked = GC_is_marked(last);
    GC_clear_mark_bit(last);
    bool stayed_marked = GC_is_marked(last);
    GC_set_mark_bit(last);
    cr_assert(was_marked && !stayed_marked && GC_is_marked(last));
    GC_alloc_unlock();
    cr_assert(count >= COUNT / 2 && count < COUNT / 2 + 10, "%zu", count);
}
