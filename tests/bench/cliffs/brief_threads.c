// A thread for each request, which allocates next to nothing.
#include "../workloads/tree.h"

enum { REQUESTS = 60000, AT_ONCE = 4 };

static void *serve(void *unused)
{
    (void)unused;
    uint64_t *reply = GC_NEW_ATOMIC(uint64_t);
    *reply = tree_count(tree_new(0));
    return reply;
}

int main(void)
{
    GC_INIT();
    uint64_t total = 0;
    for (int served = 0; served < REQUESTS; served += AT_ONCE) {
        pthread_t threads[AT_ONCE];
        for (int i = 0; i < AT_ONCE; i++)
            pthread_create(&threads[i], NULL, serve, NULL);
        for (int i = 0; i < AT_ONCE; i++) {
            void *reply;
            pthread_join(threads[i], &reply);
            total += *(uint64_t *)reply;
        }
    }
    return report(total);
}
