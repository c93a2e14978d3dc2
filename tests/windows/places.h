// Checks one sort of per-thread place in both directions, on a thread that never calls the
// collector: what it holds survives, and goes when it is overwritten and when the thread exits.
#pragma once

#include "tests/support/threads.h"

#include <stdbool.h>
#include <windows.h>

// Either `slots`, or the other two.
struct place {
    const char *name;
    slot *(*slots)(void);
    void (*store)(size_t index, void *pointer);
    void *(*load)(size_t index);
};

OUTLINE void await(HANDLE handle)
{
    CHECK(handle && WaitForSingleObject(handle, INFINITE) == WAIT_OBJECT_0, "a wait failed");
}

OUTLINE void finish(HANDLE thread)
{
    await(thread);
    CloseHandle(thread);
}

// For slots that the calling thread can reach.
OUTLINE void check_slots(const char *where, slot *slots)
{
    struct batch *b = hold(where, slots, HELD);
    collect();
    check_held(b, slots);
    drop(slots, HELD);
    check_reclaimed(b);
}

// Pointers pass between the threads through here.
static slot staged[HELD];
static enum errand { STORE, LOAD, EXIT } errand;

OUTLINE void run_errand(const struct place *place)
{
    for (size_t i = 0; i < HELD; i++) {
        if (errand == STORE && place->slots)
            place->slots()[i] = staged[i];
        else if (errand == STORE)
            place->store(i, staged[i]);
        else
            staged[i] = place->slots ? place->slots()[i] : place->load(i);
    }
}

OUTLINE DWORD WINAPI keep_place(void *place)
{
    for (meet(); errand != EXIT; meet()) {
        run_errand((const struct place *)place);
        scrub();
        meet();
    }
    return 0;
}

OUTLINE void send_keeper(enum errand next)
{
    errand = next;
    meet();
    if (next != EXIT)
        meet();
}

OUTLINE struct batch *check_survival(const char *where)
{
    struct batch *b = hold(where, staged, HELD);
    send_keeper(STORE);
    drop(staged, HELD);
    collect();
    send_keeper(LOAD);
    check_held(b, staged);
    drop(staged, HELD);
    return b;
}

// For a keeper that the caller has started. Returns a batch that it still holds.
OUTLINE struct batch *check_keeper(const char *where)
{
    struct batch *overwritten = check_survival(where);
    send_keeper(STORE);
    check_reclaimed(overwritten);
    return check_survival(where);
}

OUTLINE void check_place(struct place place)
{
    expect_threads(2);
    HANDLE keeper = CreateThread(NULL, 0, keep_place, &place, 0, NULL);
    struct batch *left = check_keeper(place.name);
    send_keeper(EXIT);
    finish(keeper);
    check_reclaimed(left);
}
