/* One busy thread beside 500 idle ones that each hold a little: the cost of stopping. */
#include "tree.h"

enum { THREADS = 500 };

static pthread_barrier_t barrier;

static void *idle(void *sum)
{
    Tree *mine = tree_new(5);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    *(uint64_t *)sum = tree_count(mine);
    return NULL;
}

int main(void)
{
    GC_INIT();
    static pthread_t threads[THREADS];
    static uint64_t sums[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, idle, &sums[i]);
    pthread_barrier_wait(&barrier);
    uint64_t total = 0;
    for (int i = 0; i < 12000; i++)
        total += tree_count(tree_new(10));
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL), total += sums[i];
    return report(total);
}
