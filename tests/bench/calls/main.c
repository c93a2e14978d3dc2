// Usage: calls LIVE_MIB THREADS...
//
// Times each call beside a live heap, on whichever libgc.so.1 is loaded. It prints lines of
// "NAME SIZE THREADS NANOSECONDS", the last being wall time over the calls of all threads.
//
// A big heap is collected too seldom for a short sample to hold its fair share of collections. So
// samples leave collections out, and a call that makes garbage is charged for its bytes at the
// rate that a long run of allocation showed.
#include "../collection_clock.h"
#include "../workloads/tree.h"
#include "calls.h"

#include <stdbool.h>

enum { SMALL = 32, LARGE = 48 << 10, MOST_THREADS = 64 };
enum { SAMPLES = 2, SAMPLE_MS = 8, SAMPLE_GARBAGE_BYTES = 48 << 20 };

static Tree **volatile live;
static double collection_ns_per_byte;

// Stands still during collections.
static double mutator_ms(void)
{
    return now_ms() - collections.total_ms;
}

static void build_live_heap(size_t mib)
{
    GC_disable();
    live = GC_MALLOC(mib * sizeof *live);
    for (size_t i = 0; i < mib; i++)
        live[i] = tree_new(14); // 2^15 nodes of 32 bytes, with their padding.
    GC_enable();
    GC_gcollect();
}

// Returns the bytes of garbage that it took to bring about some collections.
static size_t allocate_through(GC_word count)
{
    size_t bytes = 0;
    for (GC_word end = GC_get_gc_no() + count; GC_get_gc_no() < end; bytes += 240)
        GC_reachable_here(GC_MALLOC(240));
    return bytes;
}

static void measure_collections(size_t live_mib)
{
    allocate_through(1);
    double before = collections.total_ms;
    size_t bytes = allocate_through(2 + 400 / live_mib);
    collection_ns_per_byte = (collections.total_ms - before) * 1e6 / (double)bytes;

    before = now_ms();
    GC_gcollect();
    printf("GC_gcollect 0 1 %.0f\n", (now_ms() - before) * 1e6);
}

struct sample {
    const struct call *call;
    size_t size, most_calls_each;
    pthread_barrier_t ready;
    _Atomic double began_ms; // Set by the first thread to run.
};

struct share {
    struct sample *sample;
    size_t calls;
    double ended_ms;
};

static void *run_share(void *argument)
{
    struct share *share = argument;
    struct sample *sample = share->sample;
    struct fixture fixture = {.size = sample->size};
    fixture.object = GC_MALLOC(sample->size);
    fixture.text = memset(GC_MALLOC_ATOMIC(sample->size), 'x', sample->size);
    fixture.text[sample->size - 1] = '\0';

    pthread_barrier_wait(&sample->ready);
    if (sample->began_ms == 0)
        sample->began_ms = mutator_ms();
    // The steps grow, so that reading the clock costs a fast call nothing and a slow one ends.
    size_t done = 0;
    do {
        size_t step = 1 + done / 4;
        sample->call->repeat(&fixture, step);
        done += step;
        share->ended_ms = mutator_ms();
    } while (done < sample->most_calls_each && share->ended_ms < sample->began_ms + SAMPLE_MS);
    share->calls = done;
    return NULL;
}

static double sample_ns(const struct call *call, size_t size, size_t threads)
{
    bool makes_garbage = call->sort == GARBAGE || call->sort == DEBUGGING;
    struct sample sample = {.call = call, .size = size};
    sample.most_calls_each = makes_garbage ? SAMPLE_GARBAGE_BYTES / size / threads : SIZE_MAX;
    pthread_barrier_init(&sample.ready, NULL, (unsigned)threads);

    struct share shares[MOST_THREADS];
    pthread_t others[MOST_THREADS];
    for (size_t i = 0; i < threads; i++) {
        shares[i] = (struct share){.sample = &sample};
        if (i > 0)
            pthread_create(&others[i], NULL, run_share, &shares[i]);
    }
    run_share(&shares[0]);

    double ended_ms = 0;
    size_t total = 0;
    for (size_t i = 0; i < threads; i++) {
        if (i > 0)
            pthread_join(others[i], NULL);
        total += shares[i].calls;
        ended_ms = shares[i].ended_ms > ended_ms ? shares[i].ended_ms : ended_ms;
    }
    pthread_barrier_destroy(&sample.ready);
    double charge = makes_garbage ? (double)size * collection_ns_per_byte : 0;
    return (ended_ms - sample.began_ms) * 1e6 / (double)total + charge;
}

static void time_call(const struct call *call, size_t size, size_t threads)
{
    double best = sample_ns(call, size, threads);
    for (int i = 1; i < SAMPLES; i++) {
        double next = sample_ns(call, size, threads);
        best = next < best ? next : best;
    }
    printf("%s %zu %zu %.3f\n", call->name, call->sort == UNSIZED ? 0 : size, threads, best);
}

static size_t read_number(const char *text, size_t most)
{
    size_t number = text ? strtoul(text, NULL, 10) : 0;
    if (number == 0 || number > most) {
        fprintf(stderr, "usage: calls LIVE_MIB THREADS... (up to %d)\n", MOST_THREADS);
        exit(2);
    }
    return number;
}

int main(int argc, char **argv)
{
    size_t live_mib = read_number(argv[1], SIZE_MAX);
    GC_INIT();
    GC_set_warn_proc(GC_ignore_warn_proc);
    // Marking outside pauses would be charged in full to whichever samples it met, and to no other.
    GC_set_time_limit(GC_TIME_UNLIMITED);
    GC_set_on_collection_event(time_collections);
    prepare_calls();
    build_live_heap(live_mib);
    measure_collections(live_mib);

    for (int debugging = 0; debugging <= 1; debugging++) {
        for (int i = 2; i < argc; i++) {
            size_t threads = read_number(argv[i], MOST_THREADS);
            for (const struct call *call = calls; call->name; call++) {
                if ((call->sort == DEBUGGING) != debugging)
                    continue;
                time_call(call, SMALL, threads);
                if (call->sort != UNSIZED)
                    time_call(call, LARGE, threads);
            }
        }
    }
    return 0;
}
