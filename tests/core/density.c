// Fresh pages of large objects are made resident at once only where that spares the program faults.
#include "gc/os/base.h"

#include <criterion/criterion.h>
#include <gc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define OBJECT_BYTES (TAM_MIB / 2)

enum use { NOT_AT_ALL, WRITTEN, READ_AND_WRITTEN };

// Leaves no other reason for a page to be resident.
static void set_up(void)
{
    setenv("GC_MARKERS", "1", 1);
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    GC_disable();
}

TestSuite(density, .init = set_up, .timeout = 120);

static bool is_resident(const char *address)
{
    unsigned char answer = 0;
    cr_assert_eq(mincore((void *)tam_align_down((uintptr_t)address, getpagesize()), 1, &answer), 0);
    return answer & 1;
}

// Returns whether the object's middle was resident when the program got it.
static bool make(void *(*allocate)(size_t), size_t bytes, enum use use)
{
    char *object = allocate(bytes);
    bool was_resident = is_resident(object + bytes / 2);
    for (volatile char *at = object; use != NOT_AT_ALL && at < object + bytes; at += 1024) {
        if (use == READ_AND_WRITTEN && *at)
            cr_assert_fail("a new object is not clear");
        *at = 1;
    }
    return was_resident;
}

// In percent.
static size_t share_resident(void *(*allocate)(size_t), size_t mib, enum use use)
{
    size_t count = mib * TAM_MIB / OBJECT_BYTES;
    size_t resident = 0;
    for (size_t i = 0; i < count; i++)
        resident += make(allocate, OBJECT_BYTES, use);
    return 100 * resident / count;
}

Test(density, objects_that_are_read_first_come_resident)
{
    cr_assert_geq(share_resident(GC_malloc, 120, READ_AND_WRITTEN), 92);
    cr_assert_eq(share_resident(GC_malloc_atomic, 8, NOT_AT_ALL), 0);
}

Test(density, objects_that_are_written_first_do_not)
{
    cr_assert_eq(share_resident(GC_malloc, 40, WRITTEN), 0);
}

Test(density, follows_a_program_that_changes_its_ways)
{
    cr_assert_eq(share_resident(GC_malloc, 8, NOT_AT_ALL), 0);
    cr_assert_geq(share_resident(GC_malloc, 24, READ_AND_WRITTEN), 50);
    share_resident(GC_malloc, 100, NOT_AT_ALL);
    cr_assert_eq(share_resident(GC_malloc, 100, NOT_AT_ALL), 0);
    cr_assert_eq(share_resident(GC_malloc, 24, WRITTEN), 0);
}

Test(density, is_seen_below_the_process_s_earlier_peak)
{
    size_t bytes = 64 * TAM_MIB;
    void *spike = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    cr_assert_eq(munmap(spike, bytes), 0);
    cr_assert_geq(share_resident(GC_malloc, 24, READ_AND_WRITTEN), 50);
}

Test(density, trusts_a_table_that_has_doubled_but_no_giant)
{
    share_resident(GC_malloc, 56, READ_AND_WRITTEN);
    cr_assert(make(GC_malloc, 96 * TAM_MIB, READ_AND_WRITTEN));
    cr_assert_not(make(GC_malloc, 1024 * TAM_MIB, NOT_AT_ALL));
}

Test(density, waits_for_a_thread_that_is_late_to_use_its_object)
{
    share_resident(GC_malloc, 4, READ_AND_WRITTEN);
    char *late;
    do {
        late = GC_malloc(2 * TAM_MIB);
    } while (is_resident(late + TAM_MIB));
    char *next = GC_malloc(OBJECT_BYTES);
    memset(late, 1, 2 * TAM_MIB);
    memset(next, 1, OBJECT_BYTES);
    cr_assert(make(GC_malloc, OBJECT_BYTES, READ_AND_WRITTEN));
}
