// Situations that several of the suites put a thread in.
#pragma once

#include "tests/support/threads.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <time.h>

static atomic_bool finished __attribute__((unused));

// Either collects, or waits for collect_for_thread to do so.
static void (*undergo_collections)(void) __attribute__((unused)) = collect;

OUTLINE void await_collections(void)
{
    meet();
    meet();
}

// Holds a batch in its frame while `inner` runs.
OUTLINE void hold_around(const char *where, void (*inner)(void))
{
    slot stack[HELD];
    struct batch *b = hold(where, stack, HELD);
    inner();
    check_held(b, stack);
    drop(stack, HELD);
}

OUTLINE void *run_scene(void *scene)
{
    ((void (*)(void))scene)();
    return NULL;
}

// Runs a scene on a second thread, and collects when that awaits it.
OUTLINE void collect_for_thread(void (*scene)(void))
{
    undergo_collections = await_collections;
    expect_threads(2);
    pthread_t thread = start(run_scene, (intptr_t)scene);
    meet();
    collect();
    control();
    meet();
    join(thread);
    undergo_collections = collect;
}

// Runs a scene that collects on the main thread, on another, and on one that is only stopped.
OUTLINE void try_every_way(void (*scene)(void))
{
    scene();
    join(start(run_scene, (intptr_t)scene));
    collect_for_thread(scene);
}

// For a loop that keeps taking a lock. Locks are not fair, so it leaves others a turn now and then.
OUTLINE bool goes_on(void)
{
    static _Thread_local unsigned rounds;
    if (++rounds % 8 == 0)
        usleep(200);
    return !finished;
}

OUTLINE void *collect_until_finished(void *unused)
{
    while (goes_on())
        GC_gcollect();
    return unused;
}

OUTLINE void finish(pthread_t thread)
{
    finished = true;
    join(thread);
    finished = false;
}

// Fails if the collection was skipped.
OUTLINE void collect_for_sure(void)
{
    GC_word before = GC_get_gc_no();
    GC_gcollect();
    CHECK(GC_get_gc_no() != before, "a collection was skipped");
}

OUTLINE void sleep_ms(long ms)
{
    struct timespec left = {.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0)
        continue;
}

OUTLINE void expect_success(pid_t child)
{
    int status = -1;
    CHECK(child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0,
          "the child ended with status %#x", status);
}

// For a scene that Criterion's own descriptors or timer thread would get in the way of.
OUTLINE void in_child(void (*scene)(void))
{
    pid_t child = fork();
    if (child == 0) {
        alarm(30);
        scene();
        _exit(0);
    }
    expect_success(child);
}
