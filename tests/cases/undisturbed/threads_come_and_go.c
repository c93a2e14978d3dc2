// While blocked threads and others start threads without pause, no collection is skipped, and no
// new thread runs during one.
// needs: kernel
#include "waits.h"

enum { CREATORS = 4, COLLECTIONS = 300 };

static atomic_bool stopped;
static atomic_long runs, runs_in_stop;

static void *run_briefly(void *unused)
{
    runs_in_stop += stopped;
    runs++;
    return unused;
}

static void *create_often(void *unused)
{
    while (!finished)
        join(start(run_briefly, 0));
    return unused;
}

static void *create(void *blocks)
{
    return blocks ? GC_do_blocking(create_often, NULL) : create_often(NULL);
}

static void on_event(GC_EventType event)
{
    if (event == GC_EVENT_POST_STOP_WORLD) {
        stopped = true;
        usleep(300);
    } else if (event == GC_EVENT_PRE_START_WORLD) {
        stopped = false;
    }
}

int main(void)
{
    GC_INIT();
    GC_set_on_collection_event(on_event);
    pthread_t creators[CREATORS];
    for (intptr_t i = 0; i < CREATORS; i++)
        creators[i] = start(create, i % 2);
    for (int i = 0; i < COLLECTIONS || runs < COLLECTIONS; i++) {
        GC_word before = GC_get_gc_no();
        GC_gcollect();
        CHECK(GC_get_gc_no() != before, "a collection was skipped");
        usleep(100);
    }
    finished = true;
    for (size_t i = 0; i < CREATORS; i++)
        join(creators[i]);
    CHECK(runs_in_stop == 0, "%ld of %ld new threads ran during a stop", runs_in_stop, runs);
    return pass();
}
