#include "gc/inspect/stats.h"

#include "gc/alloc/ledger.h"
#include "gc/cycle/schedule.h"
#include "gc/mark/dirty.h"
#include "gc/os/message.h"
#include "gc/os/write_tracking.h"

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
static size_t concurrent_collections;
static uint64_t work_ns;
static uint64_t assist_ns;
static size_t pause_count;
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
    size_t rank = (pause_count * percent + 99) / 100;
    size_t passed = 0;
    for (size_t bucket = 0; rank < pause_count && bucket < TAM_COUNT(pauses); bucket++)
        if ((passed += pauses[bucket]) >= rank)
            return tam_min(middle_of(bucket), totals.longest_pause_ns);
    return totals.longest_pause_ns;
}

void tam_stats_add_pause(const struct tam_pause *pause)
{
    uint64_t pause_ns = pause->resumed_ns - pause->stopping_ns;
    pauses[bucket_of(pause_ns)]++;
    pause_count++;
    totals.total_pause_ns += pause_ns;
    totals.longest_pause_ns = tam_max(totals.longest_pause_ns, pause_ns);
}

void tam_stats_log(const struct tam_report *report, size_t number)
{
    const struct tam_pause *pause = &report->last_pause;
    char before[160] = "";
    if (report->concurrent)
        (void)snprintf(before, sizeof before,
                       " after %zu us of concurrent marking (%u pauses, longest %zu, assists %zu)",
                       (pause->stopping_ns - report->began_ns) / 1000, report->pauses,
                       report->longest_pause_ns / 1000, report->assist_ns / 1000);
    tam_print(
        tam_outlets.log_fd,
        "Tamis: collection %zu (%s): pause %zu us (stop %zu, mark %zu, weak %zu, resume %zu)%s, "
        "work %zu us, roots %zu KiB, live %zu KiB, heap %zu KiB, budget %zu KiB\n",
        number, report->young ? "young" : "full", (pause->resumed_ns - pause->stopping_ns) / 1000,
        (pause->stopped_ns - pause->stopping_ns) / 1000,
        (pause->marked_ns - pause->stopped_ns) / 1000,
        (pause->settled_ns - pause->marked_ns) / 1000,
        (pause->resumed_ns - pause->settled_ns) / 1000, before, report->work_ns / 1000,
        tam_report_root_bytes(report) / TAM_KIB, tam_census_total(report->live) / TAM_KIB,
        tam_footprint.resident / TAM_KIB, tam_schedule.pacer.budget / TAM_KIB);
}

void tam_stats_add(const struct tam_report *report)
{
    totals.collections++;
    totals.young_collections += report->young;
    concurrent_collections += report->concurrent;
    work_ns += report->work_ns;
    assist_ns += report->assist_ns;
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
    static const char *const trackings[] = {
        [TAM_TRACKING_NONE] = "none: ",
        [TAM_TRACKING_KERNEL] = tam_tracking_description,
        [TAM_TRACKING_BARRIER] = "the program's write barrier",
    };
    const char *obstacle = tam_dirty_obstacle();
    char roots[512] = "";
    for (size_t sort = 0; sort < TAMIS_ROOT_SORTS; sort++)
        (void)snprintf(roots + strlen(roots), sizeof roots - strlen(roots), "%s%s %zu",
                       sort ? ", " : "", tam_root_sort_names[sort], stats.root_bytes[sort]);
    // In one write, as other processes may share the stream.
    tam_print(
        tam_outlets.log_fd,
        "Tamis: summary of process %d\n"
        "  collections  %zu, of which %zu young\n"
        "  pauses (us)  total %zu, median %zu, 90%% %zu, 99%% %zu, longest %zu\n"
        "  heap (KiB)   peak %zu, last %zu\n"
        "  live (KiB)   peak %zu, last %zu\n"
        "  threads      %zu\n"
        "  roots (B)    %s\n"
        "  concurrent   %zu collections\n"
        "  marking (us) %zu on all processors, %zu within allocation\n"
        "  heap lock    %zu visits for %zu MiB\n"
        "  tracking     %s%s\n",
        getpid(), stats.collections, stats.young_collections, stats.total_pause_ns / 1000,
        stats.median_pause_ns / 1000, stats.p90_pause_ns / 1000, stats.p99_pause_ns / 1000,
        stats.longest_pause_ns / 1000, stats.peak_heap_bytes / TAM_KIB, stats.heap_bytes / TAM_KIB,
        stats.peak_live_bytes / TAM_KIB, stats.live_bytes / TAM_KIB, stats.threads, roots,
        concurrent_collections, work_ns / 1000, assist_ns / 1000, tam_ledger.claims,
        (tam_ledger.allocated_before + tam_ledger.allocated) / TAM_MIB, trackings[tam_tracking],
        tam_tracking != TAM_TRACKING_NONE ? ""
        : obstacle                        ? obstacle
                                          : "no collection needed any");
}
