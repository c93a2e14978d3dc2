/* Functional list code with boxed numbers: a tiny live set, a huge allocation rate. */
#include "bench.h"

typedef struct Cons {
    uint64_t *box;
    struct Cons *next;
    uint64_t tag;
} Cons;

static Cons *cons(uint64_t value, Cons *next)
{
    Cons *cell = GC_MALLOC(sizeof *cell);
    cell->box = GC_MALLOC_ATOMIC(sizeof *cell->box);
    *cell->box = value;
    cell->next = next;
    return cell;
}

int main(void)
{
    GC_INIT();
    uint64_t sum = 0;
    for (int round = 0; round < 12000; round++) {
        Cons *numbers = NULL, *odd = NULL;
        for (int i = 0; i < 1000; i++)
            numbers = cons(i + round, numbers);
        for (Cons *c = numbers; c; c = c->next)
            if (*c->box & 1)
                odd = cons(*c->box * 3, odd);
        for (Cons *c = odd; c; c = c->next)
            sum += *c->box;
    }
    return report(sum);
}
