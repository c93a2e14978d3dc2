// One busy thread beside 2,000 of a library's, which wait with a timeout and never use the heap.
#define GC_NO_THREAD_REDIRECTS
#include "../workloads/tree.h"
#include <poll.h>

enum { SLEEPERS = 2000, TREES = 30000 };

static void *idle(void *unused)
{
    for (;;)
        poll(NULL, 0, 60000);
    return unused;
}

int main(void)
{
    GC_INIT();
    pthread_t thread;
    for (int i = 0; i < SLEEPERS; i++)
        pthread_create(&thread, NULL, idle, NULL);
    uint64_t total = 0;
    for (int i = 0; i < TREES; i++)
        total += tree_count(tree_new(10));
    return report(total);
}
