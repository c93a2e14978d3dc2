// Each of 100 threads in turn frees objects of many sizes by hand, and then goes idle.
#include "../workloads/bench.h"
#include <semaphore.h>

enum { THREADS = 100, OBJECTS = 6000 };

static sem_t done, leave;
static uint64_t sum;

static void *work(void *self)
{
    uint64_t seed = (uintptr_t)self + 1;
    void **list = NULL;
    for (int i = 0; i < OBJECTS; i++) {
        size_t bytes = 16 + next_random(&seed) % (64u << next_random(&seed) % 8);
        void **object = memset(GC_MALLOC(bytes), 1, bytes);
        *object = (void *)list;
        list = object;
        sum += bytes;
    }
    for (void **next; list; list = next) {
        next = *list;
        GC_FREE((void *)list);
    }
    sem_post(&done);
    while (sem_wait(&leave)) {
    }
    return NULL;
}

int main(void)
{
    GC_INIT();
    static pthread_t threads[THREADS];
    sem_init(&done, 0, 0);
    sem_init(&leave, 0, 0);
    for (uintptr_t i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, work, (void *)i);
        while (sem_wait(&done)) {
        }
    }
    for (int i = 0; i < THREADS; i++)
        sem_post(&leave);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return report(sum);
}
