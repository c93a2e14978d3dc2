/* Eight threads allocate at once, more than there are cores. */
#include "tree.h"

enum { THREADS = 8 };

static void *work(void *sum)
{
    *(uint64_t *)sum = tree_churn(16);
    return NULL;
}

int main(void)
{
    GC_INIT();
    pthread_t threads[THREADS];
    uint64_t sums[THREADS], total = 0;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, &sums[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL), total += sums[i];
    return report(total);
}
