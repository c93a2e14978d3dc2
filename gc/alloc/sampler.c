#include "gc/alloc/sampler.h"

#include "gc/cycle/events.h"
#include "gc/os/system.h"

static size_t random_below(uint64_t *state, size_t limit)
{
    if (!*state)
        *state = tam_now_ns() ^ (uintptr_t)state;
    return (size_t)((unsigned __int128)tam_random(state) * limit >> 64);
}

// The bytes to the next point. Nearly without memory, so that short threads get their share.
static size_t random_gap(struct tam_sampler *sampler)
{
    enum { STEPS_PER_PERIOD = 32 };
    size_t step = tam_sample_period / STEPS_PER_PERIOD;
    size_t gap = random_below(&sampler->random, 2 * step);
    while (random_below(&sampler->random, STEPS_PER_PERIOD) != 0)
        gap += step;
    return gap;
}

void tam_sampler_init(struct tam_sampler *sampler)
{
    sampler->reuse_limit = PTRDIFF_MAX;
    if (!tam_sample_period)
        return;
    sampler->reuse_limit = (ptrdiff_t)random_gap(sampler);
    sampler->to_next_point = random_gap(sampler);
}

// Goes on through the run's ready space as far as the next point.
static char *next_point(struct tam_sampler *sampler, struct tam_run *run)
{
    size_t ahead = (size_t)(run->ready - run->sampled_up_to);
    if (sampler->to_next_point >= ahead) {
        sampler->to_next_point -= ahead;
        run->sampled_up_to = run->ready;
        return NULL;
    }
    char *point = run->sampled_up_to + sampler->to_next_point;
    run->sampled_up_to = point + 1;
    sampler->to_next_point = random_gap(sampler);
    return point;
}

void tam_sampler_took_from_run(struct tam_sampler *sampler, struct tam_run *run, char *object)
{
    // What lay in a hole that the run has left was never allocated.
    if (run->sampled_up_to < object || run->sampled_up_to > run->ready)
        run->sampled_up_to = object;
    if (run->sample_point < object || run->sample_point >= run->ready)
        run->sample_point = next_point(sampler, run);
    size_t weight = 0;
    for (; run->sample_point && run->sample_point < run->hole->cursor; weight += tam_sample_period)
        run->sample_point = next_point(sampler, run);
    if (run->sample_point)
        run->hole->limit = run->sample_point;
    if (weight)
        tam_event_sampled(tam_object_starting_at(object), weight);
}

void tam_sampler_took_from_bin(struct tam_sampler *sampler, size_t reused_bytes, char *object)
{
    size_t weight = 0;
    for (; (ptrdiff_t)reused_bytes > sampler->reuse_limit; weight += tam_sample_period)
        sampler->reuse_limit += (ptrdiff_t)random_gap(sampler);
    if (weight)
        tam_event_sampled(tam_object_starting_at(object), weight);
}

void tam_sampler_took_pages(char *object, size_t bytes)
{
    static _Thread_local uint64_t random;
    struct tam_object sampled = tam_object_starting_at(object);
    sampled.bytes = bytes;
    if (random_below(&random, tam_sample_period) < bytes)
        tam_event_sampled(sampled, tam_max(bytes, tam_sample_period));
}
