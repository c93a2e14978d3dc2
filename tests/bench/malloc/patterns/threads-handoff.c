// Two threads make batches of messages, and two others free them.
#include "pattern.h"

#include <semaphore.h>

enum { PAIRS = 2, DEPTH = 16, BATCH = 500, BATCHES = 8000 };

static struct queue {
    sem_t full, empty;
    unsigned char *batches[DEPTH][BATCH];
} queues[PAIRS];

static void *work(void *number)
{
    uint64_t state = (uintptr_t)number;
    struct queue *queue = &queues[state / 2];
    int produces = state % 2;
    size_t sum = 0;
    for (size_t round = 0; round < BATCHES; round++) {
        unsigned char **batch = queue->batches[round % DEPTH];
        sem_wait(produces ? &queue->empty : &queue->full);
        for (size_t i = 0; i < BATCH; i++) {
            if (produces)
                batch[i] = filled(draw_size(&state, 16, 5));
            else
                sum += last_use(batch[i]);
        }
        sem_post(produces ? &queue->full : &queue->empty);
    }
    return (void *)sum;
}

int main(void)
{
    for (size_t i = 0; i < PAIRS; i++) {
        sem_init(&queues[i].full, 0, 0);
        sem_init(&queues[i].empty, 0, DEPTH);
    }
    run_threads(work, 2 * (size_t)PAIRS);
}
