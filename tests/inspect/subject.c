// A program with known habits, for the tools to look at.
#include "tests/support/threads.h"

#include <tamis.h>

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>

// Each site allocates this much, in cells whose size is the request's plus the padding.
#define SHARE (128 * MIB)
#define SITE __attribute__((noinline, used)) static void

void **volatile kept;

SITE garbage_small(void)
{
    for (size_t i = 0; i < SHARE / 16; i++)
        GC_reachable_here(GC_malloc(15));
}

SITE garbage_large(void)
{
    for (size_t i = 0; i < SHARE / 16384; i++)
        GC_reachable_here(GC_malloc_atomic(16383));
}

// These two take turns in one run, with a rhythm that would fool a regular sampler.
SITE turn_first(void)
{
    GC_reachable_here(GC_malloc(63));
}

SITE turn_second(void)
{
    void *object = GC_malloc(63);
    __asm__ volatile("nop" : : "r"(object));
}

SITE freed_at_once(void)
{
    for (size_t i = 0; i < SHARE / 128; i++)
        GC_free(GC_malloc(127));
}

SITE freed_in_batches(void)
{
    void *batch[200];
    for (size_t i = 0; i < SHARE / 200 / 256; i++) {
        for (size_t j = 0; j < 200; j++)
            batch[j] = GC_malloc_atomic(255);
        for (size_t j = 0; j < 200; j++)
            GC_free(batch[j]);
    }
}

SITE listed(void)
{
    for (size_t bytes = 0; bytes < SHARE;)
        for (void *cell = GC_malloc_many(95); cell; cell = GC_NEXT(cell))
            bytes += 96;
}

SITE grown(void)
{
    char *buffer = NULL;
    for (size_t bytes = 64 * 1024; bytes <= SHARE; bytes += 64 * 1024)
        buffer = GC_realloc(buffer ? buffer : GC_malloc_atomic(1), bytes - 1);
    GC_free(buffer);
}

__attribute__((always_inline)) static inline void keep_share(void)
{
    for (size_t i = 0; i < SHARE / 256; i++) {
        void **link = GC_malloc(255);
        link[0] = kept;
        kept = link;
    }
}

SITE kept_to_the_end(void)
{
    keep_share();
}

SITE kept_for_a_while(void)
{
    void **before = kept;
    keep_share();
    GC_gcollect();
    while (kept != before) {
        void **link = kept;
        kept = link[0];
        link[0] = NULL;
    }
}

static void run_sites(const char *snapshot)
{
    garbage_small();
    garbage_large();
    for (size_t i = 0; i < SHARE / 64; i++) {
        turn_first();
        turn_second();
    }
    freed_at_once();
    freed_in_batches();
    listed();
    grown();
    CHECK(tamis_write_profile(snapshot) == 0, "cannot write %s", snapshot);
    kept_to_the_end();
    kept_for_a_while();
}

static void *collect_under_odd_name(void *unused)
{
    prctl(PR_SET_NAME, "a\"b\\c\n\xc3\xa9\xff\xe2\x82");
    GC_gcollect();
    return unused;
}

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void collect_times(int count)
{
    while (count-- > 0)
        GC_gcollect();
}

// Prints the two children's numbers.
static void run_family(char *program)
{
    pid_t forked = fork();
    if (forked == 0) {
        collect_times(3);
        exit(0);
    }
    pid_t spawned;
    CHECK(posix_spawn(&spawned, program, NULL, NULL, (char *[]){program, "child", NULL}, environ) ==
              0,
          "cannot spawn");
    CHECK(chdir("/") == 0 && wait(NULL) > 0 && wait(NULL) > 0, "cannot wait");
    closefrom(3);
    collect_times(2);
    printf("%d %d\n", forked, spawned);
}

static void print_stats(void)
{
    char *range = calloc(1, 4096);
    GC_add_roots(range, range + 4096);
    kept = GC_malloc(8 * MIB - 1);
    collect_times(200);
    struct tamis_stats stats;
    tamis_get_stats(&stats);
    printf("%zu %zu %lu %lu %lu %lu %lu %zu %zu %zu %zu\n", stats.collections,
           stats.young_collections, stats.total_pause_ns / 1000, stats.median_pause_ns / 1000,
           stats.p90_pause_ns / 1000, stats.p99_pause_ns / 1000, stats.longest_pause_ns / 1000,
           stats.peak_heap_bytes / 1024, stats.heap_bytes / 1024, stats.peak_live_bytes / 1024,
           stats.live_bytes / 1024);
}

SITE all_done(void)
{
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2, "usage: subject HABIT");
    if (strcmp(argv[1], "sites") == 0) {
        run_sites(argv[2]);
    } else if (strcmp(argv[1], "family") == 0) {
        run_family(argv[0]);
    } else if (strcmp(argv[1], "child") == 0) {
        collect_times(5);
    } else if (strcmp(argv[1], "stats") == 0) {
        print_stats();
    } else {
        start(idle, 0);
        kept = GC_malloc(32);
        kept[1] = GC_malloc(32);
        join(start(collect_under_odd_name, 0));
        scrub();
        all_done();
    }
    return 0;
}
