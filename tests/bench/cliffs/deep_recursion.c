// Two threads map long lists by recursion, again and again. Each frame has a buffer that it seldom
// needs, and so covers whatever was left on the stack before.
#include "../workloads/bench.h"

enum { THREADS = 2, LENGTH = 200000, PASSES = 30, STACK_BYTES = 64 << 20 };

struct list {
    long number;
    struct list *rest;
};

static struct list *cons(long number, struct list *rest)
{
    struct list *list = GC_NEW(struct list);
    *list = (struct list){number, rest};
    return list;
}

static __attribute__((noinline)) struct list *map(const struct list *list)
{
    if (!list)
        return NULL;
    char text[64];
    if (list->number < 0)
        snprintf(text, sizeof text, "%ld", list->number);
    GC_reachable_here(text);
    long number = list->number;
    for (int i = 0; i < 4; i++)
        number = cons(number + i, NULL)->number;
    return cons(number, map(list->rest));
}

static void *run(void *unused)
{
    (void)unused;
    struct list *list = NULL;
    for (long i = 0; i < LENGTH; i++)
        list = cons(i, list);
    for (int i = 0; i < PASSES; i++)
        list = map(list);
    return list;
}

int main(void)
{
    GC_INIT();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], &attributes, run, NULL);
    uint64_t sum = 0;
    for (int i = 0; i < THREADS; i++) {
        void *list;
        pthread_join(threads[i], &list);
        sum += ((struct list *)list)->number;
    }
    return report(sum);
}
