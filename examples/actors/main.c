// Passes tokens around rings of actors, then forgets half of the rings and lets them be collected.
#include "actor.h"

#include <gc.h>

#include <stdatomic.h>
#include <stdio.h>

enum { RINGS = 1000, RING_SIZE = 100, ACTORS = RINGS * RING_SIZE, LAPS = 3, WORKERS = 4 };

struct token {
    int hops;
};

struct note {
    struct note *earlier;
    int hops;
};

static struct actor *rings[RINGS];
static GC_hidden_pointer watched[ACTORS]; // Zeroed when its actor is collected.
static atomic_size_t messages;
static atomic_size_t damaged_notes;

// Never returns. Its neighbour and its notes are held by its stack alone.
static void relay(struct actor *self)
{
    struct actor *next = receive(self);
    for (struct note *notes = NULL;;) {
        struct token *token = receive(self);
        int hops = token->hops++;
        struct note *note = allocate(sizeof *note);
        *note = (struct note){notes, hops};
        for (notes = note; note; note = note->earlier, hops -= RING_SIZE)
            damaged_notes += note->hops != hops;
        messages++;
        if (token->hops % (LAPS * RING_SIZE) != 0)
            send(next, token);
    }
}

static struct actor *spawn_watched(GC_hidden_pointer *link)
{
    struct actor *actor = spawn(relay);
    *link = GC_HIDE_POINTER(actor);
    GC_general_register_disappearing_link((void **)link, actor);
    return actor;
}

static struct actor *make_ring(GC_hidden_pointer *links)
{
    struct actor *first = spawn_watched(&links[0]);
    struct actor *last = first;
    for (int i = 1; i < RING_SIZE; i++) {
        struct actor *actor = spawn_watched(&links[i]);
        send(last, actor);
        last = actor;
    }
    send(last, first);
    return first;
}

static void run_laps(int hops_so_far)
{
    for (int i = 0; i < RINGS; i++) {
        struct token *token = allocate(sizeof *token);
        token->hops = hops_so_far;
        if (rings[i])
            send(rings[i], token);
    }
    await_quiet();
}

static void report(const char *stage)
{
    GC_gcollect();
    size_t alive = 0;
    for (int i = 0; i < ACTORS; i++)
        alive += watched[i] != 0;
    printf("%s: %zu actors alive, %zu tokens passed, %zu moves between threads\n", stage, alive,
           (size_t)messages, migrations());
}

int main(void)
{
    start_workers(WORKERS);
    for (int i = 0; i < RINGS; i++)
        rings[i] = make_ring(&watched[i * RING_SIZE]);
    run_laps(0);
    report("All rings held");

    for (int i = 0; i < RINGS; i += 2)
        rings[i] = NULL;
    run_laps(LAPS * RING_SIZE);
    report("Half forgotten");

    printf("%zu notes damaged\n", (size_t)damaged_notes);
    return damaged_notes > 0;
}
