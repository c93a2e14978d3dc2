// The calls that Boehm does not have, on small and large jobs, with their collections.
#include "scaling.h"

#include <tamis.h>

static void *volatile kept;

static void allocate_by_call(size_t count)
{
    while (count--)
        GC_reachable_here(GC_malloc(24));
}

static void allocate_inline(size_t count)
{
    struct tamis_allocator *allocator = tamis_my_allocator();
    while (count--)
        GC_reachable_here(tamis_malloc_inline(allocator, 24));
}

static void append_words(size_t count)
{
    for (size_t i = 0; i < count; i++)
        kept = tamis_append(kept, i * sizeof i, &i, sizeof i, TAMIS_SCANNED | TAMIS_COLLECTABLE);
}

static void use_pool(size_t count)
{
    void **blocks = calloc(count, sizeof *blocks);
    for (size_t i = 0; i < count; i++)
        blocks[i] = tamis_pool_alloc(24);
    for (size_t i = 0; i < count; i++)
        tamis_pool_free(blocks[i]);
}

// Each key is alive only through the ephemeron after it, the worst order for a repeated scan.
static void chain_ephemerons(size_t count)
{
    struct tamis_ephemeron **table = GC_malloc_uncollectable(count * sizeof *table);
    for (size_t i = 0; i < count; i++) {
        void *key = GC_malloc_atomic(8);
        table[i] = tamis_ephemeron_new(key, kept);
        kept = key;
    }
    GC_gcollect();
    CHECK(tamis_ephemeron_key(table[0]), "the chain broke");
}

static void (*job)(size_t count);

static void time_job(size_t count)
{
    GC_INIT();
    double began = now_ns();
    job(count);
    printf(" %.1f |", (now_ns() - began) / (double)count);
}

int main(void)
{
    static const struct {
        const char *name;
        void (*job)(size_t count);
    } rows[] = {
        {"GC_malloc", allocate_by_call},
        {"tamis_malloc_inline", allocate_inline},
        {"tamis_append, a word", append_words},
        {"tamis_pool_alloc and free", use_pool},
        {"tamis_ephemeron_new, in a chain", chain_ephemerons},
    };
    puts("| ns per call, in a new process | 100,000 calls | 10,000,000 calls |\n|---|--:|--:|");
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        printf("| %s |", rows[i].name);
        job = rows[i].job;
        in_new_process(time_job, 100000);
        in_new_process(time_job, 10000000);
        putchar('\n');
    }
    return 0;
}
