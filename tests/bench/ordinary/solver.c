// Two threads each run best-first searches: a queue of boxed states that point to their parents.
#include "../workloads/bench.h"

enum { PUZZLES = 40, STEPS = 30000, MOVES = 8, SQUARES = 81 };

struct state {
    struct state *parent;
    unsigned char *board;
    uint64_t cost;
};

struct heap { // A pairing heap, with the least cost on top.
    struct heap *child, *sibling;
    struct state *state;
};

static struct heap *meld(struct heap *a, struct heap *b)
{
    if (!a || !b)
        return a ? a : b;
    struct heap *top = b->state->cost < a->state->cost ? b : a, *under = top == a ? b : a;
    under->sibling = top->child;
    top->child = under;
    return top;
}

static struct heap *pop(struct heap *heap)
{
    struct heap *paired = NULL, *result = NULL;
    for (struct heap *a = heap->child, *rest; a; a = rest) {
        struct heap *b = a->sibling;
        rest = b ? b->sibling : NULL;
        a->sibling = NULL;
        if (b)
            b->sibling = NULL;
        a = meld(a, b);
        a->sibling = paired;
        paired = a;
    }
    for (struct heap *next; paired; paired = next) {
        next = paired->sibling;
        paired->sibling = NULL;
        result = meld(result, paired);
    }
    return result;
}

static void *search(void *first_seed)
{
    uint64_t seed = (uintptr_t)first_seed, total = 0;
    for (int puzzle = 0; puzzle < PUZZLES; puzzle++) {
        struct heap *open = GC_NEW(struct heap);
        open->state = GC_NEW(struct state);
        open->state->board = memset(GC_MALLOC_ATOMIC(SQUARES), 0, SQUARES);
        for (int step = 0; step < STEPS; step++) {
            struct state *from = open->state;
            open = pop(open);
            total += from->board[7];
            for (int move = 0; move < MOVES; move++) {
                uint64_t choice = next_random(&seed);
                struct state *to = GC_NEW(struct state);
                unsigned char *board = memcpy(GC_MALLOC_ATOMIC(SQUARES), from->board, SQUARES);
                *to = (struct state){from, board, from->cost + choice % 50};
                board[choice % SQUARES]++;
                if (move && choice >> 62)
                    continue;
                struct heap *entry = GC_NEW(struct heap);
                entry->state = to;
                open = meld(open, entry);
            }
        }
    }
    return (void *)total;
}

int main(void)
{
    GC_INIT();
    pthread_t other;
    void *theirs;
    pthread_create(&other, NULL, search, (void *)25);
    uint64_t mine = (uintptr_t)search((void *)26);
    pthread_join(other, &theirs);
    return report(mine + (uintptr_t)theirs);
}
