// Threads free one another's blocks while collections stop them anywhere, the collector's callbacks
// use malloc too, and so do the children of a fork.
// cc: gcc -fno-builtin -Wl,--no-as-needed,--undefined=malloc -ltamis-malloc
// needs: fork
#include "blocks.h"

#include <gc/gc_mark.h>

enum { SLOTS = 256, THREADS = 3 };

// Its first word points to an object, which says how long the block is and what it is filled with.
struct note {
    size_t bytes;
    int byte;
};

static struct note **slots[SLOTS];
static bool finished;

static void check_block(struct note **block)
{
    CHECK((*block)->bytes <= malloc_usable_size(block) - sizeof *block &&
              is_filled(block + 1, (*block)->bytes, (*block)->byte),
          "a block or its object was overwritten");
}

static void replace(uint64_t *state)
{
    size_t place = draw(state, SLOTS);
    struct note **block = __atomic_exchange_n(&slots[place], NULL, __ATOMIC_ACQ_REL);
    size_t bytes = draw_size(state);
    bool is_new = !block;
    if (block)
        check_block(block);
    block = must(realloc(block, sizeof *block + bytes));
    if (is_new)
        *block = must(GC_malloc_atomic(sizeof **block));
    **block = (struct note){bytes, (int)draw(state, 256)};
    memset(block + 1, (*block)->byte, bytes);
    block = __atomic_exchange_n(&slots[draw(state, SLOTS)], block, __ATOMIC_ACQ_REL);
    if (block)
        check_block(block);
    free(block);
}

static void *shuffle(void *seed)
{
    uint64_t state = (uintptr_t)seed;
    for (int i = 0; i < 2000 || !__atomic_load_n(&finished, __ATOMIC_RELAXED); i++)
        replace(&state);
    return NULL;
}

static void use_malloc(void)
{
    static void *kept;
    static uint64_t state;
    free(must(malloc(draw_size(&state))));
    free(kept);
    kept = must(realloc(must(malloc(3 * MIB)), 100 * MIB));
}

static void on_event(GC_EventType event)
{
    if (event == GC_EVENT_POST_STOP_WORLD || event == GC_EVENT_MARK_END)
        use_malloc();
}

int main(void)
{
    GC_INIT();
    GC_set_on_collection_event(on_event);
    GC_set_push_other_roots(use_malloc);
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++)
        threads[i] = start(shuffle, i);
    for (uint64_t round = 0; round < 40; round++) {
        GC_gcollect();
        churn();
        pid_t child = round % 4 ? -1 : fork();
        if (child == 0) {
            for (int i = 0; i < 300; i++)
                replace(&round);
            GC_gcollect();
            _exit(0);
        }
        if (round % 4 == 0)
            wait_for_success(child);
    }
    __atomic_store_n(&finished, true, __ATOMIC_RELAXED);
    for (size_t i = 0; i < THREADS; i++)
        join(threads[i]);
    return pass();
}
