// Very large jobs, each at three sizes. The cost of a unit should stay level as the size doubles.
#include "tests/support/batch.h"
#include "tests/support/process.h"

#include <time.h>

#define GIB (1024 * MIB)

enum { MILLION = 1000 * 1000, LISTS = 1024 };

struct job {
    const char *name;
    const char *unit;
    size_t units; // At the largest size.
    size_t needed_bytes;
    void (*run)(size_t units);
};

struct link {
    struct link *next;
    size_t number;
};

static slot kept[LISTS];
static size_t finalized;

static void check_memory_goes_back(void)
{
    drop(kept, LISTS);
    scrub();
    size_t before = GC_get_heap_size();
    GC_gcollect_and_unmap();
    CHECK(GC_get_heap_size() < before / 10, "the heap did not shrink");
}

static void fill_heap(size_t mebibytes)
{
    enum { BYTES = 512 };
    size_t count = mebibytes * MIB / BYTES;
    for (size_t i = 0; i < count; i++) {
        struct link *link = GC_malloc(BYTES - 1);
        CHECK(link, "out of memory");
        *link = (struct link){kept[i % LISTS], i};
        kept[i % LISTS] = link;
    }
    GC_gcollect();
    for (size_t i = count; i-- > 0;) {
        struct link *link = kept[i % LISTS];
        CHECK(GC_base(link) && link->number == i, "link %zu was lost", i);
        kept[i % LISTS] = link->next;
    }
    check_memory_goes_back();
}

// Only a pointer to its end keeps it alive.
OUTLINE void use_object(size_t mebibytes)
{
    enum { STRIDE = 512 };
    size_t count = mebibytes * MIB / sizeof(slot);
    slot *slots = GC_malloc(count * sizeof *slots);
    CHECK(slots, "out of memory");
    kept[0] = (void *)(slots + count);
    for (size_t i = STRIDE - 1; i < count; i += STRIDE)
        *(size_t *)(slots[i] = GC_malloc(sizeof i)) = i;
    scrub();
    GC_gcollect();
    slots = (slot *)kept[0] - count;
    for (size_t i = STRIDE - 1; i < count; i += STRIDE)
        CHECK(GC_base(slots[i]) && *(size_t *)slots[i] == i, "slot %zu was lost", i);
}

static void fill_object(size_t mebibytes)
{
    use_object(mebibytes);
    check_memory_goes_back();
}

static void count_finalized(void *object, void *data)
{
    (void)object;
    (void)data;
    finalized++;
}

static size_t count_cleared(const GC_hidden_pointer *links, size_t count)
{
    size_t cleared = 0;
    for (size_t i = 0; i < count; i++)
        cleared += !links[i];
    return cleared;
}

static void watch_objects(size_t count)
{
    slot *slots = kept[0] = GC_malloc(count * sizeof *slots);
    GC_hidden_pointer *links = malloc(count * sizeof *links);
    for (size_t i = 0; i < count; i++) {
        links[i] = GC_HIDE_POINTER(slots[i] = GC_malloc(8));
        GC_register_finalizer(slots[i], count_finalized, NULL, NULL, NULL);
        GC_general_register_disappearing_link((void **)&links[i], slots[i]);
    }
    GC_gcollect();
    CHECK(finalized == 0 && count_cleared(links, count) == 0, "live objects were taken for dead");
    drop(slots, count);
    GC_gcollect();
    CHECK(finalized > count - 100 && count_cleared(links, count) == finalized, "garbage survived");
}

// In a scattered order, and with gaps so that they cannot be merged.
static void add_ranges(size_t count)
{
    enum { PRIME = 7919 };
    void **words = calloc(2 * count, sizeof *words);
    for (size_t i = 0; i < count; i++) {
        void **range = &words[i * PRIME % count * 2];
        GC_add_roots(range, range + 1);
        *range = GC_malloc(8);
    }
    GC_gcollect();
    for (size_t i = 0; i < count; i++) {
        void **range = &words[i * PRIME % count * 2];
        CHECK(GC_base(*range), "range %zu was not scanned", i);
        GC_remove_roots(range, range + 1);
    }
    GC_gcollect();
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        left += GC_base(words[2 * i]) != NULL;
    CHECK(left < 100, "removed ranges were scanned");
}

// Each free lengthens the same run of pages.
static void free_in_order(size_t count)
{
    slot *slots = kept[0] = GC_malloc(count * sizeof *slots);
    for (size_t i = 0; i < count; i++)
        CHECK((slots[i] = GC_malloc_atomic(16000)), "out of memory");
    void *first = slots[0];
    for (size_t i = 0; i < count; i++)
        GC_free(slots[i]);
    CHECK(GC_malloc_atomic(count / 2 * 16000) <= first, "the pages were not joined");
}

static const struct job jobs[] = {
    {"heap", "MiB", 16 * 1024, 19 * GIB, fill_heap},
    {"object", "MiB", 4 * 1024, 5 * GIB, fill_object},
    {"finalizers and links", "objects", 10 * MILLION, 2 * GIB, watch_objects},
    {"large frees", "objects", MILLION, 2 * GIB, free_in_order},
    {"root ranges", "ranges", MILLION, GIB, add_ranges},
};

static const struct job *job;
static size_t units;

// Prints processor seconds and peak bytes.
static void measure(void)
{
    job->run(units);
    printf("%f %zu", (double)clock() / CLOCKS_PER_SEC, process_bytes("VmHWM:"));
}

static size_t available_bytes(void)
{
    const char *line = strstr(RUN("cat", "/proc/meminfo").out, "MemAvailable:");
    CHECK(line, "/proc/meminfo has no MemAvailable");
    return strtoul(line + strlen("MemAvailable:"), NULL, 10) * 1024;
}

static void run_job(void)
{
    size_t first_bytes = 0;
    for (size_t share = 4; share > 0; share /= 2) {
        units = job->units / share;
        printf("%-20s %8zu %-7s ", job->name, units, job->unit);
        if (job->needed_bytes / share > available_bytes()) {
            printf("skipped: it needs %zu MiB of memory\n", job->needed_bytes / share / MIB);
            return;
        }
        struct outcome got = run_function(measure);
        CHECK(got.status == 0, "status %d: %s", got.status, got.err);
        char *rest;
        double seconds = strtod(got.out, &rest);
        size_t bytes = strtoul(rest, NULL, 10);
        printf("%6.2f s %6zu MiB, or %9.3f us and %7zu B each\n", seconds, bytes / MIB,
               seconds * 1e6 / (double)units, bytes / units);
        first_bytes = first_bytes ? first_bytes : bytes * share;
        CHECK(bytes * share < first_bytes / 2 * 3, "memory grows faster than the job");
    }
}

// An argument gives the first letters of the jobs to run.
int main(int argc, char **argv)
{
    for (job = jobs; job < jobs + sizeof jobs / sizeof *jobs; job++)
        if (argc < 2 || strchr(argv[1], job->name[0]))
            run_job();
    return 0;
}
