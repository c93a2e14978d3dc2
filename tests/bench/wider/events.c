// A discrete-event simulation with typed objects: events wait in a mergeable heap for times that
// range from moments to most of the run, so survivors are scattered among the dead.
#include "../workloads/bench.h"

#include <gc/gc_typed.h>

enum { PENDING = 200000, STEPS = 2000000 };

struct event {
    uint64_t time;
    struct event *left, *right;
    uint64_t *history;
    double state[4];
};

static GC_descr layout;

static struct event *merge(struct event *a, struct event *b)
{
    struct event *root = NULL, **hole = &root;
    while (a && b) {
        struct event *first = a->time <= b->time ? a : b;
        b = first == a ? b : a;
        a = first->right;
        first->right = first->left;
        *hole = first;
        hole = &first->left;
    }
    *hole = a ? a : b;
    return root;
}

static struct event *event_after(uint64_t now, uint64_t *seed)
{
    uint64_t random = next_random(seed);
    struct event *event = GC_MALLOC_EXPLICITLY_TYPED(sizeof *event, layout);
    event->time = now + (random >> (34 + random % 28));
    event->history = GC_MALLOC_ATOMIC(sizeof(uint64_t) * (1 + (random >> 8) % 24));
    event->history[0] = now;
    return event;
}

int main(void)
{
    GC_INIT();
    GC_word bitmap[GC_BITMAP_SIZE(struct event)] = {0};
    GC_set_bit(bitmap, GC_WORD_OFFSET(struct event, left));
    GC_set_bit(bitmap, GC_WORD_OFFSET(struct event, right));
    GC_set_bit(bitmap, GC_WORD_OFFSET(struct event, history));
    layout = GC_make_descriptor(bitmap, GC_WORD_LEN(struct event));

    struct event *queue = NULL;
    uint64_t seed = 13, sum = 0;
    for (int i = 0; i < PENDING; i++)
        queue = merge(queue, event_after(0, &seed));
    for (int i = 0; i < STEPS; i++) {
        struct event *due = queue;
        sum += due->time - due->history[0];
        queue = merge(merge(due->left, due->right), event_after(due->time, &seed));
    }
    return report(sum);
}
