// A pool of 300 idle threads is shut down by cancel and join, while another thread allocates.
#include "../workloads/tree.h"
#include <semaphore.h>
#include <unistd.h>

enum { THREADS = 300 };

static sem_t never;
static int finished;

static void *idle(void *unused)
{
    for (;;)
        sem_wait(&never);
    return unused;
}

static void *busy(void *unused)
{
    while (!__atomic_load_n(&finished, __ATOMIC_RELAXED))
        tree_count(tree_new(10));
    return unused;
}

int main(void)
{
    GC_INIT();
    static pthread_t threads[THREADS], worker;
    uint64_t cancelled = 0;
    sem_init(&never, 0, 0);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, idle, NULL);
    pthread_create(&worker, NULL, busy, NULL);
    for (double end = now_ms() + 200; now_ms() < end;)
        usleep(1000);
    for (int i = 0; i < THREADS; i++) {
        void *result;
        pthread_cancel(threads[i]);
        pthread_join(threads[i], &result);
        cancelled += result == PTHREAD_CANCELED;
    }
    __atomic_store_n(&finished, 1, __ATOMIC_RELAXED);
    pthread_join(worker, NULL);
    return report(cancelled);
}
