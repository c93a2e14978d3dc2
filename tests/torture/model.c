// Usage: model [SECONDS [SEED]], or MODEL_SECONDS and MODEL_SEED in the environment. With
// MODEL_BARRIER set, the collector relies on the write barrier instead of the kernel. With
// MODEL_SPREAD set, the objects lie far apart, so that a sweep goes on while they change.
//
// A seed fixes each world's operations, apart from those that wait for the collector. How threads
// interleave is up to the system.
#include "model.h"

#include "tests/support/threads.h"

#include <time.h>

enum { ROUNDS_PER_AUDIT = 25 };

// The roots that belong to a thread, as its start argument and then its result.
struct baton {
    struct world *world;
    void *slots[THREAD_HOMES][SLOTS];
};

uint64_t seed;
static double deadline;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void move_home(struct world *world, enum home home)
{
    size_t bytes = slots_in(home) * sizeof(void *);
    void *carried = GC_malloc(bytes);
    memcpy(carried, world->homes[home], bytes);
    close_home(world, home);
    open_home(world, home);
    memcpy(world->homes[home], carried, bytes);
    GC_reachable_here(carried);
}

static void play_round(struct world *world)
{
    for (size_t i = 0; i < CHANGES_PER_ROUND; i++)
        change_graph(world);
    for (size_t left = roll(world, 100); left > 0; left--)
        memset(GC_malloc_atomic(1000), 0xEE, 1000);
    resume_coroutine(world);
    move_home(world, roll(world, HOMES));
    upset_process(world);
    if (roll(world, 400) == 0)
        roll(world, 2) ? GC_gcollect() : GC_gcollect_and_unmap();
    for (size_t left = roll(world, 16) ? 0 : roll(world, 20); left > 0; left--)
        GC_collect_a_little();
    if (roll(world, ROUNDS_PER_AUDIT) == 0)
        audit(world);
}

static void end_world(struct world *world)
{
    for (enum home home = 0; home < HOMES; home++)
        drop_roots(world, home, 0, slots_in(home));
    for (int i = 0; i < 20; i++)
        audit(world); // Each makes half of the uncollectable objects collectable.
}

static void *take_turn(void *argument)
{
    struct baton *baton = argument;
    struct world *world = baton->world;
    void *stack_slots[SLOTS];
    world->homes[ON_STACK] = stack_slots;
    for (enum home home = 0; home < THREAD_HOMES; home++) {
        open_home(world, home);
        memcpy(world->homes[home], baton->slots[home], sizeof stack_slots);
    }
    memset(baton->slots, 0, sizeof baton->slots);

    for (size_t left = 1 + roll(world, 60); left > 0 && now() < deadline; left--)
        play_round(world);
    audit(world);
    bool last = now() >= deadline;
    if (last)
        end_world(world);

    baton = GC_malloc(sizeof *baton);
    baton->world = world;
    for (enum home home = 0; home < THREAD_HOMES; home++) {
        memcpy(baton->slots[home], world->homes[home], sizeof stack_slots);
        close_home(world, home);
    }
    return last ? NULL : baton;
}

static void *run_world(void *argument)
{
    struct world *world = argument;
    for (enum home home = THREAD_HOMES; home < HOMES; home++)
        open_home(world, home);
    for (uint32_t node = 1; node < NODES; node++)
        world->unused[world->unused_count++] = node;
    struct baton *baton = GC_malloc(sizeof *baton);
    baton->world = world;
    while (baton)
        baton = join(start(take_turn, (intptr_t)baton));
    close_home(world, IN_COROUTINE);
    if (world->owns_stack)
        tamis_stack_free(world->stack);
    return NULL;
}

// Fills the bottom of the heap with cells that stay, but for a few here and there.
static void spread_heap(void)
{
    enum { CELLS = 16384, CELL_BYTES = 8000, PERIOD = 64, GAP = 8 };
    static void **volatile cells;
    cells = GC_malloc(CELLS * sizeof *cells);
    for (size_t i = 0; i < CELLS; i++)
        GC_ptr_store_and_dirty(&cells[i], GC_malloc_atomic(CELL_BYTES));
    for (size_t i = 0; i < CELLS; i += PERIOD)
        memset(&cells[i], 0, GAP * sizeof *cells);
    GC_gcollect();
}

static const char *setting(int argc, char **argv, int index, const char *variable)
{
    return getenv(variable) ? getenv(variable) : index < argc ? argv[index] : NULL;
}

int main(int argc, char **argv)
{
    const char *seconds = setting(argc, argv, 1, "MODEL_SECONDS");
    const char *given_seed = setting(argc, argv, 2, "MODEL_SEED");
    seed = given_seed ? strtoull(given_seed, NULL, 10) : (uint64_t)(now() * 1e9) % 1000000000;
    double duration = seconds ? strtod(seconds, NULL) : 2;
    CHECK(duration > 0, "usage: model [SECONDS [SEED]]");
    deadline = now() + duration;
    printf("seed %zu\n", seed);
    fflush(stdout);

    if (getenv("MODEL_BARRIER"))
        tamis_use_barrier();
    if (getenv("MODEL_SPREAD"))
        spread_heap();
    graph_init();
    homes_init();
    struct world *worlds = calloc(WORLDS, sizeof *worlds);
    pthread_t threads[WORLDS];
    for (unsigned i = 0; i < WORLDS; i++) {
        worlds[i].number = i;
        REQUIRE(pipe(worlds[i].pipe) == 0, "no pipe");
        worlds[i].random = seed * WORLDS + i;
        threads[i] = start(run_world, (intptr_t)&worlds[i]);
    }
    for (size_t i = 0; i < WORLDS; i++)
        join(threads[i]);

    size_t operations = 0, deaths = 0, survivors = 0;
    for (int round = 0; round < 3; round++)
        collect();
    for (size_t i = 0; i < WORLDS; i++) {
        operations += worlds[i].operations;
        deaths += worlds[i].watched_deaths;
        survivors += count_dying(&worlds[i]);
    }
    struct tamis_stats stats;
    tamis_get_stats(&stats);
    printf("%zu operations, %zu collections (%zu young); %zu of %zu watched objects left\n",
           operations, stats.collections, stats.young_collections, survivors, deaths);
    REQUIRE(survivors <= 10 + (deaths < NODES ? deaths : NODES) / 50, "too much garbage is left");
    return 0;
}
