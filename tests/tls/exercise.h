// Checks that a holder is a root in every thread, and for no longer than it should be.
#pragma once

#include "holder.h"
#include "tests/support/threads.h"

#include <semaphore.h>

// The main thread, one started before the holder is loaded, and two after.
enum { MAIN, EARLY, LATE, LEAVER, THREADS };

static const struct holder *tested;
static struct batch *batches[THREADS];

OUTLINE void hold_through_collections(intptr_t self)
{
    static const char *const names[] = {"the main thread", "a thread older than the module",
                                        "a newer thread", "a thread that exits"};
    meet();
    batches[self] = hold(names[self], tested->slots(), tested->count);
    collect_in_turn(self, THREADS);
    check_held(batches[self], tested->slots());
    if (self == LATE)
        drop(tested->slots(), tested->count);
    meet();
}

static sem_t may_exit;

OUTLINE void *run_thread(void *self)
{
    hold_through_collections((intptr_t)self);
    while ((intptr_t)self != LEAVER && sem_wait(&may_exit) != 0)
        continue;
    return NULL;
}

// `unload` may be NULL.
OUTLINE void exercise(const struct holder *(*load_holder)(void), void (*unload)(void))
{
    GC_INIT();
    expect_threads(THREADS);
    sem_init(&may_exit, 0, 0);
    pthread_t early = start(run_thread, EARLY);
    tested = load_holder();
    pthread_t late = start(run_thread, LATE), leaver = start(run_thread, LEAVER);
    hold_through_collections(MAIN);

    join(leaver);
    check_reclaimed(batches[LEAVER]);
    check_reclaimed(batches[LATE]);
    CHECK(batch_dead(batches[MAIN]) + batch_dead(batches[EARLY]) == 0, "live objects were lost");
    if (unload) {
        unload();
        check_reclaimed(batches[MAIN]);
        check_reclaimed(batches[EARLY]);
    }
    sem_post(&may_exit);
    sem_post(&may_exit);
    join(early);
    join(late);
}
