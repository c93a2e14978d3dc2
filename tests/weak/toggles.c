// Toggle references.
#include "tests/api/cycles.h"

TestSuite(toggles, .timeout = 60);

static slot objects[COUNT];
static GC_ToggleRefStatus answer;
static size_t questions;

static GC_ToggleRefStatus decide(void *object)
{
    CHECK(GC_base(object) == object, "asked about a freed object");
    questions++;
    return answer;
}

OUTLINE struct batch *add_toggles(GC_ToggleRefStatus first_answer)
{
    answer = first_answer;
    GC_gcollect();
    struct batch *b = hold("toggled", objects, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        cr_assert_eq(GC_toggleref_add(objects[i], i % 2), GC_SUCCESS);
    return b;
}

static size_t questions_in_a_cycle(void)
{
    questions = 0;
    cycle();
    return questions;
}

Test(toggles, keep_their_objects_while_strong)
{
    GC_set_toggleref_func(decide);
    cr_assert_eq(GC_get_toggleref_func(), decide);
    struct batch *b = add_toggles(GC_TOGGLE_REF_STRONG);
    drop(objects, COUNT);
    many_cycles();
    cr_assert(batch_dead(b) == 0 && questions_in_a_cycle() == COUNT);
    answer = GC_TOGGLE_REF_WEAK;
    EVENTUALLY(batch_dead(b) >= MOST);
    cr_assert_leq(questions_in_a_cycle(), COUNT - MOST);
}

Test(toggles, a_weak_one_can_become_strong_again)
{
    GC_set_toggleref_func(decide);
    struct batch *b = add_toggles(GC_TOGGLE_REF_WEAK);
    cycle();
    answer = GC_TOGGLE_REF_STRONG;
    drop(objects, COUNT);
    many_cycles();
    cr_assert_eq(batch_dead(b), 0);
}

Test(toggles, a_dropped_one_is_never_asked_about_again)
{
    GC_set_toggleref_func(decide);
    struct batch *b = add_toggles(GC_TOGGLE_REF_DROP);
    cr_assert_eq(questions_in_a_cycle(), COUNT);
    answer = GC_TOGGLE_REF_STRONG;
    cr_assert_eq(questions_in_a_cycle(), 0);
    check_held(b, objects);
    drop(objects, COUNT);
    check_reclaimed(b);
}

Test(toggles, without_a_function_nothing_is_added)
{
    struct batch *b = add_toggles(GC_TOGGLE_REF_STRONG);
    GC_set_toggleref_func(decide);
    drop(objects, COUNT);
    check_reclaimed(b);
    cr_assert_eq(questions, 0);
}
