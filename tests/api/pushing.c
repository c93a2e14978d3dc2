// What callbacks and mark procedures can push.
#include "tests/api/cycles.h"

#include <gc/gc_gcj.h>
#include <gc/gc_mark.h>

TestSuite(pushing, .timeout = 60);

#define WORD_BIT(index) ((GC_word)1 << (63 - (index)))

static slot objects[COUNT];

static struct GC_ms_entry *push_parts(GC_word *object, struct GC_ms_entry *top,
                                      struct GC_ms_entry *limit, GC_word env)
{
    (void)env;
    top = GC_ms_push_all(object + 1, object + 2, top, limit);
    top = GC_ms_push_obj_descr(object + 3, GC_DS_BITMAP | WORD_BIT(1), top, limit);
    return GC_ms_push_obj_descr(object + 6, GC_DS_LENGTH | sizeof *object, top, limit);
}

Test(pushing, a_range_or_a_descriptor_from_a_mark_procedure)
{
    int kind = (int)GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(push_parts), 0), 0, 1);
    FILL(objects, GC_GENERIC_MALLOC(8 * sizeof(void *), kind));
    check_words(objects, "-p--p-p-");
}

static void push_unscanned_memory(void)
{
    for (size_t i = 0; i < COUNT; i++)
        GC_push_obj_descr(objects[i], GC_DS_BITMAP | WORD_BIT(1));
}

Test(pushing, a_descriptor_from_the_roots_callback)
{
    FILL(objects, calloc(3, sizeof(void *)));
    GC_set_push_other_roots(push_unscanned_memory);
    check_words(objects, "-p-");
}

Test(pushing, by_a_descriptor_at_any_offset_in_a_type)
{
    static GC_word type[] = {0, 0, 0, GC_DS_BITMAP | WORD_BIT(2)};
    GC_init_gcj_malloc_mp(GC_GCJ_RESERVED_MARK_PROC_INDEX, NULL, 3 * sizeof *type);
    FILL(objects, GC_gcj_malloc(4 * sizeof(void *), type));
    check_words(objects, ".-p-");
}

// Each object of the batch keeps the one before it, which takes a call for each.
static struct batch *chain;

static struct GC_ms_entry *push_values(struct GC_ms_entry *top, struct GC_ms_entry *limit)
{
    for (size_t i = 1; i < COUNT; i++)
        if (chain->link[i] && GC_is_marked(GC_REVEAL_POINTER(chain->link[i])))
            top = GC_MARK_AND_PUSH(GC_REVEAL_POINTER(chain->link[i - 1]), top, limit, NULL);
    return top;
}

Test(pushing, when_marking_runs_out_of_work_makes_ephemerons)
{
    chain = hold("keys", objects, COUNT);
    GC_set_on_mark_stack_empty(push_values);
    cr_assert_eq(GC_get_on_mark_stack_empty(), push_values);
    drop(objects, COUNT - 1);
    many_cycles();
    collect();
    cr_assert_eq(batch_dead(chain), 0);
    GC_set_on_mark_stack_empty(NULL);
    check_reclaimed(chain);
}

static void look_for_marker(void **begin, void **end, void *found, unsigned hint)
{
    cr_assert_eq(hint, GC_CUSTOM_PUSH_HINT_EAGER);
    for (void **word = begin; word < end; word++)
        *(bool *)found |= *word == (void *)0x5eed5eed;
}

Test(pushing, the_stack_through_a_procedure_of_the_program)
{
    struct GC_stack_base base;
    cr_assert_eq(GC_get_stack_base(&base), GC_SUCCESS);
    void *volatile marker = (void *)0x5eed5eed;
    bool found = false;
    GC_custom_push_regs_and_stack(look_for_marker, &found, &base, NULL);
    cr_assert(found && marker);
}
