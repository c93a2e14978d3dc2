// Limits on address space, memory and processors.
#include "tests/support/batch.h"
#include "tests/support/system.h"

#include <tamis.h>

#include <criterion/criterion.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>

#define GIB (1024 * MIB)

TestSuite(limits, .timeout = 200);

struct link {
    struct link *next;
    size_t number;
};

static slot kept[64];
static char group[] = "/tmp/tamis-group-XXXXXX";

// The test framework has mapped a good deal already.
static void allow_a_gibibyte(void)
{
    size_t limit = process_bytes("VmSize:") + GIB;
    cr_assert_eq(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), 0);
    GC_set_warn_proc(GC_ignore_warn_proc);
}

// Spreads the links over many lists, so that a stale pointer can keep only a few.
OUTLINE size_t fill_memory(size_t bytes)
{
    size_t count = 0;
    for (struct link *link; (link = GC_malloc(bytes - 1)); count++) {
        *link = (struct link){kept[count % 64], count};
        kept[count % 64] = link;
    }
    for (size_t i = count; i-- > 0;) {
        struct link *link = kept[i % 64];
        CHECK(link->number == i, "link %zu was overwritten", i);
        kept[i % 64] = link->next;
    }
    return count * bytes;
}

Test(limits, most_of_an_address_limit_can_be_used_and_then_used_again)
{
    allow_a_gibibyte();
    for (size_t bytes = 256; bytes <= 16 * MIB; bytes *= 256) {
        size_t got = fill_memory(bytes);
        cr_assert(got > GIB / 10 * 8 && got < GIB, "%zu MiB in pieces of %zu", got / MIB, bytes);
        cr_assert_eq(errno, ENOMEM);
        scrub();
    }
    control();
}

// Each tooth waits on the mark stack while the spine is followed, whichever end is taken first.
enum { TEETH = 100 };

struct comb {
    struct link *before[TEETH / 2];
    struct comb *next;
    struct link *after[TEETH / 2];
};

static struct link **tooth_of(struct comb *comb, size_t index)
{
    return index % 2 ? &comb->before[index / 2] : &comb->after[index / 2];
}

OUTLINE void grow_combs(size_t count)
{
    while (count-- > 0) {
        struct comb *comb = GC_malloc(sizeof *comb);
        comb->next = kept[0];
        kept[0] = comb;
        for (size_t i = 0; i < TEETH; i++) {
            struct link *tooth = *tooth_of(comb, i) = GC_malloc(sizeof *tooth);
            tooth->next = GC_malloc_atomic(sizeof *tooth);
            tooth->next->number = i;
        }
    }
}

static void collect_without_room(void)
{
    struct rlimit before;
    getrlimit(RLIMIT_AS, &before);
    setrlimit(RLIMIT_AS, &(struct rlimit){process_bytes("VmSize:"), before.rlim_max});
    GC_gcollect();
    setrlimit(RLIMIT_AS, &before);
}

Test(limits, a_wide_graph_is_marked_when_the_mark_stack_cannot_grow)
{
    enum { COMBS = 5000 };
    GC_disable();
    grow_combs(COMBS);
    struct batch *garbage = batch_new("garbage", HELD);
    for (size_t i = 0; i < HELD; i++)
        batch_object(garbage, i);
    scrub();

    GC_enable(); // No earlier collection has grown the stack.
    collect_without_room();
    cr_assert_gt(batch_dead(garbage), HELD / 2, "nothing was collected");
    size_t combs = 0;
    for (struct comb *comb = kept[0]; comb; comb = comb->next, combs++)
        for (size_t i = 0; i < TEETH; i++) {
            struct link *tip = (*tooth_of(comb, i))->next;
            CHECK(GC_base(tip) && tip->number == i, "tooth %zu of comb %zu was lost", i, combs);
        }
    cr_assert_eq(combs, COMBS);
}

Test(limits, even_the_first_collection_needs_no_new_mapping)
{
    struct batch *garbage = batch_new("garbage", HELD);
    for (size_t i = 0; i < HELD; i++)
        batch_object(garbage, i);
    scrub();
    collect_without_room();
    cr_assert_gt(batch_dead(garbage), HELD / 2, "nothing was collected");
}

static const char *const group_files[] = {
    "memory.max", "memory.current",   "memory.limit_in_bytes", "memory.usage_in_bytes",
    "cpu.max",    "cpu.cfs_quota_us", "cpu.cfs_period_us",
};

static void make_group(void)
{
    CHECK(mkdtemp(group), "mkdtemp: %s", strerror(errno));
    setenv("TAMIS_CGROUP", group, 1);
}

static const char *in_group(const char *file)
{
    static char path[128];
    snprintf(path, sizeof path, "%s/%s", group, file);
    return path;
}

static void remove_group(void)
{
    for (size_t i = 0; i < sizeof group_files / sizeof *group_files; i++)
        unlink(in_group(group_files[i]));
    rmdir(group);
}

static void write_group(const char *file, const char *format, size_t number)
{
    int fd = open(in_group(file), O_WRONLY | O_CREAT, 0600);
    CHECK(fd >= 0 && dprintf(fd, format, number) > 0 && close(fd) == 0, "cannot write %s", file);
}

TestSuite(group, .init = make_group, .fini = remove_group, .timeout = 200);

// Plays the kernel's part too. Returns the most that the heap took.
static size_t churn_beside_live_data(const char *usage_file)
{
    size_t peak = 0;
    for (size_t i = 0; i < 500; i++) {
        void *object = GC_malloc(MIB - 1);
        if (i < 128)
            *(void **)object = kept[0], kept[0] = object;
        struct tamis_stats stats;
        tamis_get_stats(&stats);
        write_group(usage_file, "%zu\n", stats.heap_bytes);
        peak = stats.peak_heap_bytes;
    }
    return peak;
}

Test(group, without_a_limit_the_heap_takes_room)
{
    write_group("memory.max", "max\n", 0);
    cr_assert_gt(churn_beside_live_data("memory.current"), 170 * MIB);
}

Test(group, near_its_limit_the_heap_stays_below)
{
    write_group("memory.max", "%zu\n", 150 * MIB);
    cr_assert_lt(churn_beside_live_data("memory.current"), 150 * MIB);
}

Test(group, near_a_version_1_limit_the_heap_stays_below)
{
    write_group("memory.limit_in_bytes", "%zu\n", 150 * MIB);
    cr_assert_lt(churn_beside_live_data("memory.usage_in_bytes"), 150 * MIB);
}

static void allow_processors(int count)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    if (CPU_COUNT(&allowed) < count)
        cr_skip_test("there are too few processors");
    for (int i = 0; CPU_COUNT(&allowed) > count; i++)
        CPU_CLR(i, &allowed);
    cr_assert_eq(sched_setaffinity(0, sizeof allowed, &allowed), 0);
}

static int count_markers(void)
{
    GC_INIT();
    GC_start_mark_threads();
    return GC_get_parallel() + 1;
}

Test(group, two_processors_get_two_markers)
{
    allow_processors(2);
    write_group("cpu.max", "max 100000\n", 0);
    cr_assert_eq(count_markers(), 2);
}

Test(group, markers_follow_affinity)
{
    allow_processors(1);
    cr_assert_eq(count_markers(), 1);
}

Test(group, markers_follow_the_quota)
{
    allow_processors(2);
    write_group("cpu.max", "%zu 100000\n", 100000);
    cr_assert_eq(count_markers(), 1);
}

Test(group, markers_follow_a_version_1_quota)
{
    allow_processors(2);
    write_group("cpu.cfs_quota_us", "%zu\n", 50000);
    write_group("cpu.cfs_period_us", "%zu\n", 100000);
    cr_assert_eq(count_markers(), 1);
}
