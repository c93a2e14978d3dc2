// malloc takes little more memory than is touched, gives it back, and starts nothing of the
// collector's.
// cc: gcc -fno-builtin -Wl,--no-as-needed,--undefined=malloc -ltamis-malloc
// needs: kernel
#include "blocks.h"

#include <sys/resource.h>

int malloc_trim(size_t padding);

static size_t resident_at_start;

static void check_resident(size_t most, const char *when)
{
    size_t resident = process_bytes("VmRSS:");
    CHECK(resident < resident_at_start + most, "%zu MiB are resident %s", resident / MIB, when);
}

enum { COUNT = 100000 };
static void *blocks[COUNT];

static void *fill(void *unused)
{
    uint64_t state = 1;
    for (size_t i = 0; i < COUNT; i++) {
        size_t bytes = 1 + draw(&state, (size_t)16 << draw(&state, 10));
        blocks[i] = memset(must(malloc(bytes)), 1, bytes);
    }
    meet();
    meet();
    return unused;
}

// In an order that leaves no span empty until near the end, while their maker sleeps.
static void check_given_back(void)
{
    expect_threads(2);
    for (int round = 0; round < 3; round++) {
        pthread_t maker = start(fill, 0);
        meet();
        CHECK(process_bytes("VmRSS:") > resident_at_start + 64 * MIB, "the blocks took no memory");
        for (size_t i = 0; i < COUNT; i++)
            free(blocks[i * 7919 % COUNT]);
        check_resident(24 * MIB, "after all was freed");
        meet();
        join(maker);
    }
    malloc_trim(0);
    check_resident(3 * MIB, "after malloc_trim");
}

static void *allocate_a_few(void *unused)
{
    for (size_t bytes = 16; bytes < 20000; bytes += bytes / 8)
        free(memset(must(malloc(bytes)), 1, bytes));
    return unused;
}

static void check_threads_leave_nothing(void)
{
    for (int i = 0; i < 1000; i++)
        join(start(allocate_a_few, 0));
    check_resident(16 * MIB, "after many threads");
}

// A copy would touch every page.
static void check_growth(void)
{
    char *buffer = must(calloc(4, MIB));
    for (size_t bytes = 4 * MIB; bytes <= 256 * MIB; bytes *= 2) {
        buffer[bytes - 1] = 1;
        blocks[0] = must(malloc(3 * MIB));
        buffer = must(realloc(buffer, 2 * bytes));
        CHECK(buffer[bytes - 1] == 1, "a buffer changed as it grew");
        free(blocks[0]);
    }
    check_resident(48 * MIB, "with a buffer that has grown untouched");
    free(buffer);
}

// What a phase has freed, the next one uses, without giving it back and touching it again.
static void check_phases(void)
{
    struct rusage before, after;
    for (int phase = 0; phase < 40; phase++) {
        if (phase == 10)
            getrusage(RUSAGE_SELF, &before);
        for (size_t i = 0; i < COUNT; i++)
            blocks[i] = memset(must(malloc(48)), 1, 48);
        for (size_t i = 0; i < COUNT; i++)
            free(blocks[i]);
    }
    getrusage(RUSAGE_SELF, &after);
    CHECK(after.ru_minflt - before.ru_minflt < 6000, "phases took %ld faults",
          after.ru_minflt - before.ru_minflt);
}

// Nor do large buffers whose sizes vary, and what is kept for them goes back in the end.
static void check_varying_buffers(void)
{
    struct rusage before, after;
    for (size_t round = 0; round < 60; round++) {
        if (round == 10)
            getrusage(RUSAGE_SELF, &before);
        size_t bytes = (round % 2 ? 2 : 12) * MIB;
        char *buffer = must(round % 3 ? malloc(bytes) : calloc(1, bytes));
        CHECK(round % 3 || is_filled(buffer, bytes, 0), "calloc gave what had been written");
        free(memset(buffer, 1, bytes));
    }
    getrusage(RUSAGE_SELF, &after);
    CHECK(after.ru_minflt - before.ru_minflt < 20000, "buffers took %ld faults",
          after.ru_minflt - before.ru_minflt);
    char *small = memset(must(malloc(2 * MIB)), 2, 2 * MIB);
    malloc_trim(0);
    check_resident(8 * MIB, "with a small buffer where a large one was");
    CHECK(is_filled(small, 2 * MIB, 2), "malloc_trim changed a buffer");
    free(small);
}

// What one size has freed, another can have, and so can the program.
static void check_address_limit(void)
{
    struct rlimit before;
    getrlimit(RLIMIT_AS, &before);
    setrlimit(RLIMIT_AS, &(struct rlimit){process_bytes("VmSize:") + 128 * MIB, before.rlim_max});
    for (size_t sort = 0; sort < SORTS; sort++) {
        void **list = NULL;
        size_t total = 0;
        for (void **block; (block = malloc(sorts_of_size[sort])); list = block) {
            *block = list;
            total += sorts_of_size[sort];
        }
        CHECK(errno == ENOMEM && total > 80 * MIB, "only %zu MiB fit, in blocks of %zu",
              total / MIB, sorts_of_size[sort]);
        for (void **next; list; list = next) {
            next = *list;
            free(list);
        }
    }
    free(must(realloc(must(malloc(90 * MIB)), 110 * MIB)));
    setrlimit(RLIMIT_AS, &before);
}

int main(void)
{
    memset(blocks, 0, sizeof blocks);
    resident_at_start = process_bytes("VmRSS:");
    check_phases();
    check_given_back();
    check_varying_buffers();
    check_threads_leave_nothing();
    check_growth();
    check_address_limit();
    CHECK(!GC_is_init_called(), "malloc started the collector");

    slot *sparse = must(malloc(512 * MIB));
    slot *far = sparse + 300 * MIB / sizeof *sparse;
    struct batch *batch = hold("a block that is hardly touched", far, HELD);
    collect();
    check_held(batch, far);
    return pass();
}
