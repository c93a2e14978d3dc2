// Three threads joined by bounded queues: what one allocates, the next reads and drops.
#include "../workloads/bench.h"

#include <semaphore.h>

enum { QUEUED = 64, BATCHES = 12000, BATCH = 500 };

struct record {
    struct record *next;
    uint64_t key;
    unsigned char *payload;
};

struct queue {
    sem_t filled, empty;
    size_t put, taken;
    struct record *batches[QUEUED];
};

static struct queue raw, cooked;

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0) // A collection may interrupt it.
        ;
}

static void put(struct queue *queue, struct record *batch)
{
    wait_for(&queue->empty);
    queue->batches[queue->put++ % QUEUED] = batch;
    sem_post(&queue->filled);
}

static struct record *take(struct queue *queue)
{
    wait_for(&queue->filled);
    struct record *batch = queue->batches[queue->taken++ % QUEUED];
    sem_post(&queue->empty);
    return batch;
}

static struct record *record_new(uint64_t key, struct record *next)
{
    size_t size = 16 + key % 200;
    struct record *record = GC_NEW(struct record);
    *record = (struct record){next, key, memset(GC_MALLOC_ATOMIC(size), (int)(key & 255), size)};
    return record;
}

static void *produce(void *unused)
{
    uint64_t seed = 5;
    for (int i = 0; i < BATCHES; i++) {
        struct record *batch = NULL;
        for (int j = 0; j < BATCH; j++)
            batch = record_new(next_random(&seed), batch);
        put(&raw, batch);
    }
    return unused;
}

static void *transform(void *unused)
{
    for (int i = 0; i < BATCHES; i++) {
        struct record *batch = NULL;
        for (struct record *record = take(&raw); record; record = record->next)
            if (record->payload[0] % 4)
                batch = record_new(record->key >> 8, batch);
        put(&cooked, batch);
    }
    return unused;
}

int main(void)
{
    GC_INIT();
    sem_init(&raw.filled, 0, 0);
    sem_init(&raw.empty, 0, QUEUED);
    sem_init(&cooked.filled, 0, 0);
    sem_init(&cooked.empty, 0, QUEUED);
    pthread_t producer, transformer;
    pthread_create(&producer, NULL, produce, NULL);
    pthread_create(&transformer, NULL, transform, NULL);
    uint64_t sum = 0;
    for (int i = 0; i < BATCHES; i++)
        for (struct record *record = take(&cooked); record; record = record->next)
            sum += record->payload[15];
    pthread_join(producer, NULL);
    pthread_join(transformer, NULL);
    return report(sum);
}
