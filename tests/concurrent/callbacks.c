// The program's mark procedures, types and callbacks during a collection.
#include "scene.h"
#include "tracking.h"

#include <gc/gc_gcj.h>
#include <gc/gc_mark.h>
#include <sys/mman.h>

TestSuite(callbacks, .init = start_incremental_mode, .timeout = 200);

// Neither a root nor tracked: only a callback knows of it.
static slot *outside;

static struct GC_ms_entry *mark_outside(GC_word *object, struct GC_ms_entry *top,
                                        struct GC_ms_entry *limit, GC_word environment)
{
    (void)object;
    (void)environment;
    for (size_t i = 0; i < HELD; i++)
        top = GC_MARK_AND_PUSH(outside[i], top, limit, (void **)&outside[i]);
    return top;
}

static slot *new_with_procedure(void)
{
    static int kind;
    if (!kind)
        kind =
            (int)GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark_outside), 0), 0, 1);
    return GC_generic_malloc(16, kind);
}

static void copy_outside(slot *holder, slot *source)
{
    (void)holder;
    copy_batch(outside, source);
}

static slot *find_outside(slot *holder)
{
    (void)holder;
    return outside;
}

static void clear_outside(slot *holder)
{
    (void)holder;
    drop(outside, HELD);
}

static void play_outside(slot *(*prepare)(void))
{
    play((struct scene){prepare, copy_outside, find_outside, clear_outside, false});
}

Test(callbacks, pointers_move_to_where_only_a_mark_procedure_looks)
{
    outside = calloc(HELD, sizeof *outside);
    play_outside(new_with_procedure);
}

static GC_word type[2]; // The second word is the descriptor.

static slot *new_of_type(void)
{
    GC_init_gcj_malloc(0, mark_outside);
    type[1] = GC_DS_LENGTH;
    return (slot *)GC_gcj_malloc(sizeof(slot) + HELD_BYTES, type) + 1;
}

// The stores are not reported, so that only the change of type tells.
static void copy_and_widen_type(slot *holder, slot *source)
{
    type[1] = (sizeof(slot) + HELD_BYTES) | GC_DS_LENGTH;
    memcpy((void *)holder, (void *)source, HELD_BYTES);
}

Test(callbacks, a_type_comes_to_describe_more_pointers)
{
    play((struct scene){.prepare = new_of_type, .act = copy_and_widen_type});
}

static slot *new_of_mapped_type(void)
{
    GC_init_gcj_malloc(0, mark_outside);
    slot *holder = GC_malloc(HELD_BYTES);
    void *mapped = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < HELD; i++)
        put(&holder[i], GC_gcj_malloc(32, mapped));
    return holder;
}

static void free_objects_and_type(slot *holder, slot *source)
{
    void *mapped = *(void **)holder[0];
    for (size_t i = 0; i < HELD; i++)
        GC_free(holder[i]);
    mprotect(mapped, 4096, PROT_NONE);
    copy_batch(holder, source);
}

Test(callbacks, a_type_goes_away_once_its_objects_are_freed)
{
    play((struct scene){.prepare = new_of_mapped_type, .act = free_objects_and_type});
}

static bool is_free_space(const void *cell)
{
    return !*(const char *)(tamis_my_allocator()->states + (uintptr_t)cell / 16);
}

// The first is freed under the locks, and waits if it has to. Frequent frees then take no lock.
static void free_objects_among_many(slot *holder, slot *source)
{
    GC_free(holder[0]);
    for (size_t i = 0; i < 1000; i++)
        GC_free(GC_malloc(1));
    GC_free(holder[1]);
    CHECK(is_free_space(holder[0]) || !is_free_space(holder[1]),
          "a cell can be reused while a marker may yet look for its type");
    copy_batch(holder, source);
}

Test(callbacks, a_typed_cell_that_is_freed_waits_for_the_end_of_marking)
{
    play((struct scene){.prepare = new_of_mapped_type, .act = free_objects_among_many});
}

static bool is_locked;
static size_t pauses;

static void lock_at_start(void)
{
    CHECK(!is_locked, "the start callback came twice");
    is_locked = true;
}

static void push_and_unlock(void)
{
    CHECK(is_locked, "the roots callback came without the start callback");
    is_locked = false;
    pauses++;
    GC_push_all((void *)outside, (void *)(outside + HELD));
}

Test(callbacks, the_roots_callback_is_heard_and_follows_each_start_callback)
{
    outside = calloc(HELD, sizeof *outside);
    GC_set_start_callback(lock_at_start);
    GC_set_push_other_roots(push_and_unlock);
    play_outside(NULL);
    cr_assert(!is_locked && pauses > GC_get_gc_no());
}

static slot watched[HELD];

static void clear_marks(void)
{
    for (size_t i = 0; i < HELD; i++)
        GC_clear_mark_bit((void *)((slot *)watched[0])[i]);
}

static bool may_finish;

static void note_attempt(GC_EventType event)
{
    may_finish = event == GC_EVENT_START || (may_finish && event != GC_EVENT_END);
}

static void clear_marks_in_last_pause(void)
{
    if (may_finish)
        clear_marks();
}

Test(callbacks, a_mark_that_the_roots_callback_clears_loses_no_object)
{
    // Nothing else on the large object's pages is written, so they are not rescanned.
    slot *holder = GC_malloc(MIB);
    watched[0] = (void *)holder;
    scene_batch = batch_new("cleared", HELD);
    for (size_t i = 0; i < HELD; i++)
        put(&holder[i], batch_object(scene_batch, i));
    add_ballast();
    run_cycle();
    start_cycle();
    GC_set_on_collection_event(note_attempt);
    GC_set_push_other_roots(clear_marks_in_last_pause);
    finish_and_check(holder);
    control();
}

// Each pair of events, as a depth.
static int collecting, marking, reclaiming, stopped;
static size_t reclaims;

static void step(int *depth, int change)
{
    *depth += change;
    CHECK(*depth == 0 || *depth == 1, "an event is not paired");
}

static void pair_events(GC_EventType event)
{
    step(&collecting, (event == GC_EVENT_START) - (event == GC_EVENT_END));
    step(&marking, (event == GC_EVENT_MARK_START) - (event == GC_EVENT_MARK_END));
    step(&reclaiming, (event == GC_EVENT_RECLAIM_START) - (event == GC_EVENT_RECLAIM_END));
    step(&stopped, (event == GC_EVENT_PRE_STOP_WORLD) - (event == GC_EVENT_POST_START_WORLD));
    CHECK(collecting || !(marking || reclaiming), "event %d came outside a collection", event);
    reclaims += event == GC_EVENT_RECLAIM_END;
    // These take no lock, and none may wait for one that the collection holds.
    CHECK(GC_get_heap_size() >= GC_get_free_bytes() && GC_get_total_bytes(), "bad figures");
}

static void lose_tracking(slot *holder, slot *source)
{
    close_high_descriptors();
    copy_batch(holder, source);
}

Test(callbacks, events_are_paired_even_if_the_descriptors_are_closed)
{
    GC_set_on_collection_event(pair_events);
    play((struct scene){.act = lose_tracking});
    while (GC_collect_a_little())
        continue;
    cr_assert(!collecting && !marking && !reclaiming && !stopped);
    cr_assert_eq(reclaims, GC_get_gc_no());
}

static GC_hidden_pointer garbage[HELD];
static size_t seen_dead;

static void read_marks(GC_EventType event)
{
    if (event != GC_EVENT_MARK_END)
        return;
    for (size_t i = 0; i < HELD; i++) {
        CHECK(!watched[i] || GC_is_marked(watched[i]), "a live object seems dead");
        seen_dead += !GC_is_marked(GC_REVEAL_POINTER(garbage[i]));
    }
}

OUTLINE void replace_watched(void)
{
    for (size_t i = 0; i < HELD; i++) {
        garbage[i] = GC_HIDE_POINTER(watched[i]);
        watched[i] = GC_malloc(16);
    }
}

static unsigned stops, open_starts;

// As another thread might, between the decision to pause and the stop.
static void disable_at_every_other_stop(GC_EventType event)
{
    if (event == GC_EVENT_PRE_STOP_WORLD && ++stops % 2)
        GC_disable();
    else if (event == GC_EVENT_POST_START_WORLD && stops % 2)
        GC_enable();
    open_starts += (event == GC_EVENT_START) - (event == GC_EVENT_END);
}

Test(callbacks, a_collection_outlasts_the_pauses_that_find_it_disabled)
{
    static slot kept[HELD];
    for (int i = 0; i < 4; i++)
        add_ballast();
    scene_batch = hold("often disabled", kept, HELD);
    run_cycle();
    GC_set_on_collection_event(disable_at_every_other_stop);
    for (GC_word last = GC_get_gc_no() + 4; GC_get_gc_no() < last;) {
        churn();
        cr_assert_lt(GC_get_heap_size(), 64 * MIB);
    }
    cr_assert_eq(open_starts, 0);
    finish_and_check(kept);
}

Test(callbacks, marks_tell_the_living_from_the_dead_at_the_end_of_marking)
{
    replace_watched();
    GC_gcollect();
    GC_disable();
    add_ballast(); // More than the last collection leads it to expect, so a pause runs out of time.
    replace_watched();
    GC_enable();
    GC_set_on_collection_event(read_marks);
    scrub();
    for (GC_word number = GC_get_gc_no(); GC_get_gc_no() == number;)
        GC_start_incremental_collection();
    cr_assert_geq(seen_dead, HELD * 9 / 10);
}
