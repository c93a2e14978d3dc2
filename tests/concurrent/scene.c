#include "scene.h"

#include "tracking.h"

enum { LIST_LENGTH = 60000 };

struct batch *scene_batch;

static slot *volatile head; // The list, and then the holder, which is therefore scanned first.
static GC_hidden_pointer hidden_source;

void start_incremental_mode(void)
{
    if (getenv("SCENE_BARRIER")) {
        forbid_tracking();
        GC_set_manual_vdb_allowed(1);
    } else if (!kernel_tracks_writes()) {
        cr_skip_test("the kernel does not track writes here");
    }
    GC_enable_incremental();
    CHECK(GC_is_incremental_mode(), "incremental mode was declined");
}

void copy_batch(slot *to, slot *from)
{
    for (size_t i = 0; i < HELD; i++)
        put(&to[i], from[i]);
}

slot *new_copy(slot *source)
{
    slot *copy = GC_malloc(HELD_BYTES);
    for (size_t i = 0; i < HELD; i++)
        copy[i] = source[i]; // The newest object needs no barrier.
    return copy;
}

slot *in_first_slot(slot *holder)
{
    return holder[0];
}

OUTLINE slot *list_before(slot *last)
{
    for (size_t i = 0; i < LIST_LENGTH; i++) {
        slot *node = GC_malloc(sizeof *node);
        *node = (void *)last;
        last = node;
    }
    return last;
}

void add_ballast(void)
{
    static slot *volatile ballast;
    ballast = list_before(ballast);
}

static void finish_cycle(void)
{
    scrub();
    while (GC_collect_a_little())
        continue;
}

void start_cycle(void)
{
    finish_cycle();
    // The first try may only begin to sweep up what was freed by hand.
    for (GC_word number = GC_get_gc_no(); GC_get_gc_no() == number;) {
        GC_start_incremental_collection();
        if (GC_collect_a_little())
            return;
    }
}

void run_cycle(void)
{
    start_cycle();
    finish_cycle();
}

void finish_and_check(slot *slots)
{
    finish_cycle();
    churn();
    check_held(scene_batch, slots);
}

OUTLINE void build_list(void)
{
    slot *source = GC_malloc(HELD_BYTES);
    hidden_source = GC_HIDE_POINTER(source);
    head = GC_malloc(2 * sizeof(slot));
    put(&head[0], (void *)list_before(source));
}

// Returns a batch that is garbage.
OUTLINE struct batch *set_stage(const struct scene *scene)
{
    static slot doomed[HELD];
    struct batch *garbage = hold("garbage", doomed, HELD);
    struct batch *last = scene_batch;
    put(&head[1], (void *)(scene->prepare ? scene->prepare() : GC_malloc(HELD_BYTES)));
    slot *source = GC_REVEAL_POINTER(hidden_source);
    scene_batch = batch_new("scene", HELD);
    for (size_t i = 0; i < HELD; i++)
        put(&source[i], batch_object(scene_batch, i));
    // This also gives up the holder's page: one that a thread allocates from counts as written.
    scrub();
    GC_gcollect();
    if (last)
        check_reclaimed(last);
    drop(doomed, HELD);
    if (scene->is_weak)
        drop(source, HELD);
    return garbage;
}

OUTLINE void act(const struct scene *scene)
{
    slot *source = GC_REVEAL_POINTER(hidden_source);
    (scene->act ? scene->act : copy_batch)(head[1], source);
    drop(source, HELD);
}

OUTLINE void check(const struct scene *scene)
{
    finish_and_check(scene->find ? scene->find(head[1]) : head[1]);
    if (scene->clean_up)
        scene->clean_up(head[1]);
}

void play(struct scene scene)
{
    build_list();
    size_t stages = 0;
    // Any number of steps may be spent waiting for a helper.
    for (size_t steps = 0;; steps += GC_get_parallel() ? 1 + steps / 2 : 1, stages++) {
        struct batch *garbage = set_stage(&scene);
        GC_word number = GC_get_gc_no();
        start_cycle();
        for (size_t i = 0; i < steps && GC_get_gc_no() == number; i++)
            GC_collect_a_little();
        bool is_over = GC_get_gc_no() != number;
        if (is_over && scene.is_weak)
            break;
        act(&scene);
        finish_cycle();
        if (GC_get_gc_no() == number) // It was abandoned.
            run_cycle();
        CHECK(batch_dead(garbage) >= HELD * 9 / 10, "after %zu steps: garbage survived", steps);
        check(&scene);
        if (is_over)
            break;
    }
    // Helpers may do all the marking between two steps.
    CHECK(GC_get_parallel() || stages >= 3, "collections ended after only %zu steps", stages);
}
