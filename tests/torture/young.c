// Young collections rest on the kernel's record of written pages. These tests write young pointers
// into an old object in ways that could get past it.
#include "tests/support/batch.h"
#include "tests/support/process.h"

#include <tamis.h>

#include <criterion/criterion.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>

enum { OLD_SLOTS = 64 * 1024, HIGHEST_DESCRIPTOR = 600 };

static slot *volatile old;

// Returns whether the collection was young.
static bool collect_automatically(void)
{
    struct tamis_stats before, after;
    scrub();
    tamis_get_stats(&before);
    for (GC_word number = GC_get_gc_no(); GC_get_gc_no() == number;)
        memset(GC_malloc(200), 0xEE, 200);
    tamis_get_stats(&after);
    return after.young_collections > before.young_collections;
}

static void make_old_object(void)
{
    setenv("TAMIS_YOUNG", "always", 1);
    old = GC_malloc(OLD_SLOTS * sizeof *old);
    memset((void *)old, 0, OLD_SLOTS * sizeof *old);
    collect_automatically();
    if (!collect_automatically())
        cr_skip_test("the kernel does not track writes here");
}

TestSuite(young, .init = make_old_object, .timeout = 60);

// A place on a page that has not been written since it was protected.
static slot *clean_slots(void)
{
    static size_t used;
    return old + (used += 4096);
}

static void check_survives(const struct batch *batch, slot *slots)
{
    collect_automatically();
    collect_automatically();
    check_held(batch, slots);
}

static void check_young_collections_work(void)
{
    for (int tries = 0; !collect_automatically(); tries++)
        CHECK(tries < 3, "young collections do not come back");
    slot *slots = clean_slots();
    struct batch *live = hold("old object", slots, HELD);
    struct batch *dead = batch_new("young garbage", HELD);
    for (size_t i = 0; i < HELD; i++)
        batch_object(dead, i);
    CHECK(collect_automatically(), "the collection was full");
    CHECK(batch_dead(dead) >= HELD * 9 / 10, "young garbage survived");
    check_held(live, slots);
}

Test(young, objects_survive_through_old_ones_and_garbage_goes)
{
    check_young_collections_work();
}

static GC_hidden_pointer weak[HELD];

OUTLINE void link_to_new_object(size_t i, slot *keeper)
{
    *keeper = GC_malloc(40);
    weak[i] = GC_HIDE_POINTER(*keeper);
    GC_general_register_disappearing_link((void **)&weak[i], *keeper);
}

Test(young, a_link_to_a_reused_address_is_cleared)
{
    static slot kept[HELD];
    for (size_t i = 0; i < HELD; i++)
        link_to_new_object(i, &kept[i]);
    collect_automatically();
    // Freed cells are used once the current hole is too small.
    for (const struct tamis_hole *hole = &tamis_my_allocator()->holes[1];
         hole->limit - hole->cursor >= 48;)
        GC_reachable_here(GC_malloc(40));
    for (size_t i = 0; i < HELD; i++) {
        GC_free(kept[i]);
        link_to_new_object(i, &kept[i]);
    }
    drop(kept, HELD / 2);
    cr_assert(collect_automatically());
    size_t cleared = 0;
    for (size_t i = 0; i < HELD; i++) {
        cr_assert(weak[i] ? GC_base(GC_REVEAL_POINTER(weak[i])) != NULL : !kept[i], "link %zu", i);
        cleared += !weak[i];
    }
    cr_assert_geq(cleared, HELD * 4 / 10);
}

static void copy_by_pipe(void *to, void *from, size_t bytes)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && write(ends[1], from, bytes) == (ssize_t)bytes &&
              read(ends[0], to, bytes) == (ssize_t)bytes,
          "pipe: %s", strerror(errno));
}

static void copy_by_file(void *to, void *from, size_t bytes)
{
    int fd = memfd_create("slots", 0);
    CHECK(write(fd, from, bytes) == (ssize_t)bytes && pread(fd, to, bytes, 0) == (ssize_t)bytes,
          "file: %s", strerror(errno));
}

static void copy_as_a_debugger_does(void *to, void *from, size_t bytes)
{
    if (process_vm_writev(getpid(), &(struct iovec){from, bytes}, 1, &(struct iovec){to, bytes}, 1,
                          0) != (ssize_t)bytes)
        cr_skip_test("process_vm_writev is refused here");
}

static void check_copy(void (*copy)(void *to, void *from, size_t bytes))
{
    static slot staged[HELD];
    slot *slots = clean_slots();
    GC_disable();
    struct batch *batch = hold("written by the kernel", staged, HELD);
    copy((void *)slots, (void *)staged, sizeof staged);
    drop(staged, HELD);
    GC_enable();
    cr_assert(collect_automatically());
    check_survives(batch, slots);
}

Test(young, a_read_from_a_pipe_is_seen)
{
    check_copy(copy_by_pipe);
}

Test(young, a_read_from_a_file_is_seen)
{
    check_copy(copy_by_file);
}

Test(young, a_write_from_outside_is_seen)
{
    check_copy(copy_as_a_debugger_does);
}

static slot *forked_slots;
static struct batch *forked_batch;

static void go_on_after_fork(void)
{
    slot *slots = clean_slots();
    check_survives(hold("after the fork", slots, HELD), slots);
    check_held(forked_batch, forked_slots);
    check_young_collections_work();
}

// The child goes first: it could erase the record of what its parent has written.
Test(young, both_sides_of_a_fork_keep_what_was_written_before_and_after)
{
    forked_slots = clean_slots();
    forked_batch = hold("before the fork", forked_slots, HELD);
    struct outcome child = run_function(go_on_after_fork);
    cr_assert_eq(child.status, 0, "%s", child.err);
    go_on_after_fork();
}

// As programs do that make containers with a bare clone.
Test(young, a_fork_may_run_no_handlers)
{
    forked_slots = clean_slots();
    forked_batch = hold("before the fork", forked_slots, HELD);
    pid_t child = _Fork();
    if (child == 0) {
        go_on_after_fork();
        _exit(0);
    }
    int status = -1;
    cr_assert_eq(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), child);
    cr_assert_eq(status, 0);
    go_on_after_fork();
}

static void close_descriptors(void)
{
    check_young_collections_work();
    slot *slots = clean_slots();
    struct batch *batch = hold("before closing", slots, HELD);
    closefrom(3);
    slot *later_slots = clean_slots();
    check_survives(hold("after closing", later_slots, HELD), later_slots);
    check_held(batch, slots);
    check_young_collections_work();
}

static void reuse_descriptors(void)
{
    check_young_collections_work();
    closefrom(3);
    int file = memfd_create("the program's", 0);
    for (int fd = file + 1; fd <= HIGHEST_DESCRIPTOR; fd++)
        CHECK(dup2(file, fd) == fd, "dup2: %s", strerror(errno));
    slot *slots = clean_slots();
    check_survives(hold("after reuse", slots, HELD), slots);
    check_young_collections_work();
    for (int fd = file; fd <= HIGHEST_DESCRIPTOR; fd++)
        CHECK(lseek(fd, 0, SEEK_END) == 0, "the program's descriptor %d was used or closed", fd);
}

// In a child, as the test framework has descriptors too.
Test(young, descriptors_may_be_closed)
{
    struct outcome child = run_function(close_descriptors);
    cr_assert_eq(child.status, 0, "%s", child.err);
}

Test(young, descriptors_may_be_reused)
{
    struct outcome child = run_function(reuse_descriptors);
    cr_assert_eq(child.status, 0, "%s", child.err);
}

// Protecting this much takes many steps, which come before the collection's pause.
Test(young, collect_a_little_goes_on_while_old_pages_are_protected)
{
    enum { BYTES = 256 * MIB };
    tamis_set_pause_target(UINT64_MAX);
    old[0] = memset(GC_malloc(BYTES), 0, BYTES);
    GC_gcollect();
    GC_disable();
    GC_noop1((GC_word)GC_malloc_atomic((size_t)2 * BYTES));
    GC_enable();
    GC_word before = GC_get_gc_no();
    while (GC_collect_a_little())
        continue;
    cr_assert_eq(GC_get_gc_no(), before + 1);
}
