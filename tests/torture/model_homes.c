// The places where a world keeps its roots.
#include "model.h"
#include "tests/emutls/control.h"

#include "tests/support/system.h"

enum { COROUTINE_BYTES = 256 * 1024, HIGH_KEY = 40 };

static _Thread_local void *native_slots[SLOTS];
static struct control emulated_slots = {sizeof native_slots, sizeof(void *), 0, NULL};
static void *data_slots[WORLDS][SLOTS];
static void *volatile tables[WORLDS];
static void *volatile stack_owners[WORLDS];
static pthread_key_t keys[2];
static _Thread_local struct world *starting_world;

void homes_init(void)
{
    pthread_key_create(&keys[0], NULL);
    while (keys[1] < HIGH_KEY)
        pthread_key_create(&keys[1], NULL);
}

static void jump(void *from, void *to)
{
    swapcontext(from, to);
}

static void run_coroutine(void)
{
    struct world *world = starting_world;
    void *slots[SLOTS] = {0};
    world->homes[IN_COROUTINE] = slots;
    for (;;) {
        tamis_stack_switch(NULL, jump, &world->coroutine_context, &world->thread_context);
        for (size_t left = roll(world, 40); left > 0; left--)
            change_graph(world);
    }
}

void resume_coroutine(struct world *world)
{
    tamis_stack_switch(world->stack, jump, &world->thread_context, &world->coroutine_context);
}

static void **open_coroutine(struct world *world)
{
    world->owns_stack = roll(world, 2);
    stack_owners[world->number] = world->owns_stack ? GC_malloc(16) : NULL;
    world->stack = tamis_stack_new(COROUTINE_BYTES, stack_owners[world->number]);
    REQUIRE(world->stack, "no coroutine stack");
    getcontext(&world->coroutine_context);
    world->coroutine_context.uc_stack =
        (stack_t){tamis_stack_base(world->stack), 0, tamis_stack_size(world->stack)};
    makecontext(&world->coroutine_context, run_coroutine, 0);
    starting_world = world;
    resume_coroutine(world);
    return world->homes[IN_COROUTINE];
}

// Each world has a module of its own, so that closing it unloads it.
static void **open_module(struct world *world)
{
    char path[sizeof BUILT("torture/module-N.so")];
    snprintf(path, sizeof path, BUILT("torture/module-%c.so"), (char)('0' + world->number));
    world->module = load(path);
    return symbol(world->module, roll(world, 2) ? "data_slots" : "tls_slots");
}

static void **new_slots(struct world *world, enum home home)
{
    void **slots;
    switch (home) {
    case IN_TLS:
        return native_slots;
    case IN_EMULATED_TLS:
        return address_of(&emulated_slots);
    case IN_LOW_KEY:
    case IN_HIGH_KEY:
        slots = GC_malloc(sizeof native_slots);
        pthread_setspecific(keys[home == IN_HIGH_KEY], slots);
        return slots;
    case IN_MODULE:
        return open_module(world);
    case IN_DATA:
        return data_slots[world->number];
    case IN_POOL:
        return tamis_pool_alloc(sizeof native_slots);
    case IN_RANGE:
        slots = calloc(SLOTS, sizeof *slots);
        GC_add_roots(slots, slots + SLOTS);
        return slots;
    case IN_UNCOLLECTABLE:
        return GC_malloc_uncollectable(sizeof native_slots);
    case IN_COROUTINE:
        return open_coroutine(world);
    case IN_TABLE:
        return tables[world->number] = GC_malloc(TABLE_SLOTS * sizeof *slots);
    default:
        return world->homes[home];
    }
}

void open_home(struct world *world, enum home home)
{
    world->homes[home] = new_slots(world, home);
}

// What vanishes with its home is left as it is.
void close_home(struct world *world, enum home home)
{
    void **slots = world->homes[home];
    if (home == IN_MODULE) {
        dlclose(world->module);
    } else if (home == IN_POOL) {
        tamis_pool_free(slots);
    } else if (home == IN_RANGE) {
        GC_remove_roots(slots, slots + SLOTS);
        free(slots);
    } else if (home == IN_UNCOLLECTABLE) {
        GC_free(slots);
    } else if (home == IN_COROUTINE && !world->owns_stack) {
        tamis_stack_free(world->stack);
    }
}
