// Dead objects with finalizers are found before what those release runs out.
#include "tests/support/batch.h"
#include "tests/support/system.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <gc/gc_disclaim.h>
#include <gc/tamis_inspect.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

TestSuite(scarcity, .timeout = 120);

enum { DESCRIPTORS = 1024, OPENS = 5000, BUFFER_BYTES = 256 * 1024 };

static slot live;
static size_t mapped;

// So that the heap's own budget is far more than these tests allocate.
static void keep_live_heap(size_t bytes)
{
    live = GC_MALLOC(bytes);
    GC_gcollect();
}

static void limit_descriptors(void)
{
    struct rlimit limit;
    cr_assert_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = DESCRIPTORS;
    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
    keep_live_heap(8 * MIB);
}

static void close_file(void *file, void *unused)
{
    (void)unused;
    close(*(int *)file);
}

static void abandon_file(void *closure, int number)
{
    int *file = closure ? GC_finalized_malloc(sizeof *file, closure) : GC_NEW_ATOMIC(int);
    *file = open("/dev/null", O_RDONLY);
    CHECK(*file >= 0, "open %d failed", number);
    if (!closure)
        GC_REGISTER_FINALIZER(file, close_file, NULL, NULL, NULL);
}

static void *abandon_files(void *closure)
{
    for (int i = 0; i < OPENS; i++)
        abandon_file(closure, i);
    return NULL;
}

Test(scarcity, descriptors_last_with_several_threads, .init = limit_descriptors)
{
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, abandon_files, NULL), 0);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    cr_assert_lt(GC_get_gc_no(), 4 * OPENS / 20);
}

Test(scarcity, descriptors_last_when_most_are_in_use, .init = limit_descriptors)
{
    for (int i = 0; i < DESCRIPTORS - 150; i++)
        cr_assert_geq(open("/dev/null", O_RDONLY), 0);
    abandon_files(NULL);
}

// As when the thread that has collected is slow to run them, and others go on meanwhile.
Test(scarcity, descriptors_last_when_finalizers_run_a_little_late, .init = limit_descriptors)
{
    enum { LAG = 20 };
    GC_set_finalize_on_demand(1);
    for (int i = 0, late = 0; i < 4 * OPENS; i++) {
        abandon_file(NULL, i);
        if (GC_should_invoke_finalizers() && ++late % LAG == 0)
            GC_invoke_finalizers();
    }
    cr_assert_lt(GC_get_gc_no(), 4 * OPENS / 200);
}

Test(scarcity, descriptors_last_with_built_in_finalizers, .init = limit_descriptors)
{
    static struct GC_finalizer_closure closure = {close_file, NULL};
    abandon_files(&closure);
}

static void unmap_buffer(void *object, void *buffer)
{
    (void)object;
    munmap(buffer, BUFFER_BYTES);
    mapped -= BUFFER_BYTES;
}

Test(scarcity, memory_that_was_never_declared_brings_collections)
{
    if (!process_bytes("VmData:"))
        cr_skip_test("the size of the process is not known here");
    keep_live_heap(8 * MIB);
    for (int i = 0; i < 8000; i++) {
        void *buffer =
            mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(buffer != MAP_FAILED, "mmap failed");
        mapped += BUFFER_BYTES;
        CHECK(mapped < 200 * MIB, "dead objects hold %zu MiB", mapped / MIB);
        GC_REGISTER_FINALIZER(GC_MALLOC(16), unmap_buffer, buffer, NULL, NULL);
    }
}

static void do_nothing(void *object, void *unused)
{
    (void)object, (void)unused;
}

static GC_word full_collections(void)
{
    struct tamis_stats stats;
    tamis_get_stats(&stats);
    return stats.collections - stats.young_collections;
}

static GC_word collections_with(GC_word bytes_per_finalizer)
{
    GC_set_allocd_bytes_per_finalizer(bytes_per_finalizer);
    GC_gcollect();
    GC_word before = full_collections();
    for (int i = 0; i < 10000; i++)
        GC_REGISTER_FINALIZER(GC_MALLOC_ATOMIC(4000), do_nothing, NULL, NULL, NULL);
    return full_collections() - before;
}

Test(scarcity, the_program_can_say_that_finalizers_weigh_more)
{
    // On a slow machine they would be concurrent, and as few as the markers' speed allows.
    GC_set_time_limit(GC_TIME_UNLIMITED);
    keep_live_heap(8 * MIB);
    GC_word without = collections_with(0);
    cr_assert_lt(without, 40);
    cr_assert_gt(collections_with(MIB), 2 * without);
}
