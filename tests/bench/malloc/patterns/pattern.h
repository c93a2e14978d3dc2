// What the allocation patterns share. Each prints a checksum.
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline size_t draw(uint64_t *state, size_t below)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 33) % below;
}

// As many of each doubling as of the next.
static inline size_t draw_size(uint64_t *state, size_t least, size_t doublings)
{
    size_t from = least << draw(state, doublings);
    return from + draw(state, from);
}

static inline unsigned char *filled(size_t bytes)
{
    unsigned char *block = malloc(bytes);
    if (!block)
        abort();
    return memset(block, (int)(bytes % 251), bytes);
}

static inline size_t last_use(unsigned char *block)
{
    size_t first = block ? block[0] : 0;
    free(block);
    return first;
}

// Keeps so many blocks, and replaces one at random in each round.
static inline size_t churn(uint64_t state, size_t count, size_t rounds, size_t least,
                           size_t doublings)
{
    unsigned char *slots[count];
    memset(slots, 0, sizeof slots);
    size_t sum = 0;
    for (size_t i = 0; i < rounds; i++) {
        size_t slot = draw(&state, count);
        sum += last_use(slots[slot]);
        slots[slot] = filled(draw_size(&state, least, doublings));
    }
    return sum;
}

static inline void run_threads(void *(*work)(void *), size_t count)
{
    pthread_t threads[count];
    for (size_t i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, work, (void *)i) != 0)
            abort();
    size_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        void *result;
        pthread_join(threads[i], &result);
        sum += (size_t)result;
    }
    printf("%zu\n", sum);
}
