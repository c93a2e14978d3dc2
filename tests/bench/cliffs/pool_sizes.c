// A pool of 150 threads that take turns at requests of mixed sizes and keep nothing.
#include "../workloads/bench.h"
#include <semaphore.h>

enum { THREADS = 150, ROUNDS = 3, OBJECTS = 1500 };

static sem_t turn[THREADS], done;
static uint64_t sum;

static void *work(void *self)
{
    uint64_t seed = (uintptr_t)self + 1;
    for (int round = 0; round < ROUNDS; round++) {
        while (sem_wait(&turn[(uintptr_t)self])) {
        }
        for (int i = 0; i < OBJECTS; i++) {
            size_t bytes = 16 + next_random(&seed) % (64u << next_random(&seed) % 8);
            char *object = i % 2 ? GC_MALLOC(bytes) : GC_MALLOC_ATOMIC(bytes);
            memset(object, 1, bytes);
            sum += bytes + object[bytes / 2];
        }
        sem_post(&done);
    }
    return NULL;
}

int main(void)
{
    GC_INIT();
    static pthread_t threads[THREADS];
    sem_init(&done, 0, 0);
    for (uintptr_t i = 0; i < THREADS; i++) {
        sem_init(&turn[i], 0, 0);
        pthread_create(&threads[i], NULL, work, (void *)i);
    }
    for (uintptr_t i = 0; i < ROUNDS * THREADS; i++) {
        sem_post(&turn[i % THREADS]);
        while (sem_wait(&done)) {
        }
    }
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return report(sum);
}
