#include "gc/inspect/stats.h"

#include "gc/heap/pages.h"
#include "gc/os/message.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Pauses are counted in buckets, this many to each doubling: the middle of one is off by at most
// 3%.
enum { STEP_BITS = 4, STEPS = 1 << STEP_BITS, SHORTEST_BITS = 10, DOUBLINGS = 32 };

static_assert((int)TAMIS_ROOT_POOL == TAM_ROOT_POOL && (int)TAMIS_ROOT_CALLBACK == TAM_ROOT_SORTS,
              "the public sorts start with those of the roots");

const char *const tam_root_sort_names[TAMIS_ROOT_SORTS] = {
    [TAMIS_ROOT_STACKS] = "stacks",
    [TAMIS_ROOT_REGISTERS] = "registers",
    [TAMIS_ROOT_COROUTINES] = "coroutines",
    [TAMIS_ROOT_TLS] = "TLS",
    [TAMIS_ROOT_KEYS] = "keys",
    [TAMIS_ROOT_DATA] = "data",
    [TAMIS_ROOT_RANGES] = "ranges",
    [TAMIS_ROOT_POOL] = "pool",
    [TAMIS_ROOT_CALLBACK] = "callback",
};

static struct tamis_stats totals;
static uint32_t pauses[DOUBLINGS * STEPS];

static size_t bucket_of(uint64_t ns)
{
    ns = tam_max(ns, 1 << SHORTEST_BITS);
    size_t top_bit = 63 - (size_t)__builtin_clzll(ns);
    size_t step = (ns >> (top_bit - STEP_BITS)) - STEPS;
    return tam_min((top_bit - SHORTEST_BITS) * STEPS + step, TAM_COUNT(pauses) - 1);
}

static uint64_t middle_of(size_t bucket)
{
    return (2 * (STEPS + bucket % STEPS) + 1) << (bucket / STEPS + SHORTEST_BITS - STEP_BITS - 1);
}

static uint64_t percentile(size_t percent)
{
    size_t rank = (totals.collections * percent + 99) / 100;
    size_t passed = 0;
    for (size_t bucket = 0; rank < totals.collections && bucket < TAM_COUNT(pauses); bucket++)
        if ((passed += pauses[bucket]) >= rank)
            return tam_min(middle_of(bucket), totals.longest_pause_ns);
    return totals.longest_pause_ns;
}

void tam_stats_add(const struct tam_report *report)
{
    uint64_t pause_ns = report->resumed_ns - report->stopping_ns;
    pauses[bucket_of(pause_ns)]++;
    totals.collections++;
    totals.young_collections += report->young;
    totals.total_pause_ns += pause_ns;
    totals.longest_pause_ns = tam_max(totals.longest_pause_ns, pause_ns);
    totals.live_bytes = tam_census_total(report->live);
    if (!report->young)
        totals.peak_live_bytes = tam_max(totals.peak_live_bytes, totals.live_bytes);
    totals.threads = report->threads;
    memcpy(totals.root_bytes, report->root_bytes, sizeof report->root_bytes);
    totals.root_bytes[TAMIS_ROOT_CALLBACK] = report->client_root_bytes;
}

void tam_stats_get(struct tamis_stats *stats)
{
    *stats = totals;
    stats->median_pause_ns = percentile(50);
    stats->p90_pause_ns = percentile(90);
    stats->p99_pause_ns = percentile(99);
    stats->heap_bytes = tam_footprint.resident;
    stats->peak_heap_bytes = tam_footprint.extent;
}

void tam_stats_print(void)
{
    struct tamis_stats stats;
    tam_stats_get(&stats);
    char roots[512] = "";
    for (size_t sort = 0; sort < TAMIS_ROOT_SORTS; sort++)
        (void)snprintf(roots + strlen(roots), sizeof roots - strlen(roots), "%s%s %zu",
                       sort ? ", " : "", tam_root_sort_names[sort], stats.root_bytes[sort]);
    // In one write, as other processes may share the stream.
    tam_print(tam_outlets.log_fd,
              "Tamis: summary of process %d\n"
              "  collections  %zu, of which %zu young\n"
              "  pauses (us)  total %lu, median %lu, 90%% %lu, 99%% %lu, longest %lu\n"
              "  heap (KiB)   peak %zu, last %zu\n"
              "  live (KiB)   peak %zu, last %zu\n"
              "  threads      %zu\n"
              "  roots (B)    %s\n",
              getpid(), stats.collections, stats.young_collections, stats.total_pause_ns / 1000,
              stats.median_pause_ns / 1000, stats.p90_pause_ns / 1000, stats.p99_pause_ns / 1000,
              stats.longest_pause_ns / 1000, stats.peak_heap_bytes / TAM_KIB,
              stats.heap_bytes / TAM_KIB, stats.peak_live_bytes / TAM_KIB,
              stats.live_bytes / TAM_KIB, stats.threads, roots);
}
