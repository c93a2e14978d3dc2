// A pause skips the parked stacks that were scanned before and have not been written since. These
// tests change such stacks in every way, beside enough others for the skipping to begin.
#include "fiber.h"
#include "tests/support/modes.h"
#include "tests/support/ring.h"

#include <sys/mman.h>
#include <sys/wait.h>

enum { SLEEPERS = 2000, SLEEPER_BYTES = 32 * 1024, OLD_BYTES = 16 << 20 };

struct sleeper {
    struct fiber *fiber;
    slot *in_stack;
};

static struct sleeper sleepers[SLEEPERS];
static slot owners[SLEEPERS];
static slot ballast;
static struct sleeper *waking;
static void *volatile gift;

// Trades what it holds for the gift, each time that it is resumed.
static void hold_gifts(struct fiber *self)
{
    slot held = NULL;
    for (waking->in_stack = &held;; yield(self)) {
        held = gift;
        gift = NULL;
    }
}

OUTLINE void add_sleeper(size_t i)
{
    owners[i] = GC_MALLOC(16);
    waking = &sleepers[i];
    waking->fiber = fiber_on(tamis_stack_new(SLEEPER_BYTES, i % 2 ? owners[i] : NULL), hold_gifts);
    resume(waking->fiber);
}

static void begin(enum mode mode)
{
    start_in(mode);
    ballast = GC_MALLOC(OLD_BYTES);
    for (size_t i = 0; i < SLEEPERS; i++)
        add_sleeper(i);
    pass_collections(3);
}

static int channel[2];

OUTLINE void give(struct batch *batch, size_t i)
{
    void *object = batch_object(batch, i);
    if (i % 3 == 0) {
        gift = object;
        resume(sleepers[i].fiber);
    } else if (i % 3 == 1) {
        *sleepers[i].in_stack = object;
    } else {
        CHECK(write(channel[1], &object, sizeof object) == sizeof object &&
                  read(channel[0], (void *)sleepers[i].in_stack, sizeof object) == sizeof object,
              "the pipe failed");
    }
}

// The gifts are spread over several collections, so that some fall into each phase.
static struct batch *check_gifts_survive(void)
{
    CHECK(pipe(channel) == 0, "no pipe");
    struct batch *batch = batch_new("a stack that was written", SLEEPERS);
    for (size_t i = 0; i < SLEEPERS; i++) {
        give(batch, i);
        for (int step = 0; step < 8; step++)
            allocate_a_little();
    }
    pass_collections(2);
    for (size_t i = 0; i < SLEEPERS; i++)
        check_object(batch, i, *sleepers[i].in_stack);
    return batch;
}

IN_EACH_MODE(settled, hold_what_is_written_by_resuming_by_pointer_or_by_system_call)
{
    begin(*mode);
    struct batch *batch = check_gifts_survive();
    for (size_t i = 0; i < SLEEPERS; i++)
        *sleepers[i].in_stack = NULL;
    check_dies_unasked(batch, SLEEPERS);
}

IN_EACH_MODE(settled, die_with_their_owners)
{
    begin(*mode);
    struct batch *batch = check_gifts_survive();
    drop(owners, SLEEPERS);
    check_dies_unasked(batch, SLEEPERS / 2);
    for (size_t i = 0; i < SLEEPERS; i += 2)
        check_object(batch, i, *sleepers[i].in_stack);
}

IN_EACH_MODE(settled, are_watched_again_in_a_child_and_after_losing_the_descriptors)
{
    begin(*mode);
    pid_t child = fork();
    if (child == 0) {
        check_gifts_survive();
        _exit(0);
    }
    int status;
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
    for (int descriptor = 56; descriptor < 64; descriptor++)
        close(descriptor);
    check_gifts_survive();
}

Test(settled, die_with_a_new_owner_in_a_young_collection, .timeout = 300)
{
    begin(YOUNG);
    size_t before = tamis_outside_bytes();
    for (size_t i = 1; i < SLEEPERS; i += 2)
        tamis_stack_set_owner(sleepers[i].fiber->stack, GC_MALLOC(16));
    pass_collections(1);
    cr_assert_lt(tamis_outside_bytes(), before / 10);
}

OUTLINE void send_gift(struct ring *ring, struct batch *batch, size_t i)
{
    void *object = batch_object(batch, i);
    ring_copy(ring, (void *)sleepers[0].in_stack, &object, sizeof object);
}

Test(settled, hold_what_the_kernel_writes_to_a_pinned_page, .timeout = 300)
{
    begin(YOUNG);
    struct ring ring;
    if (!ring_open(&ring))
        cr_skip_test("io_uring is not allowed here");
    ring_register(&ring, (void *)sleepers[0].in_stack, sizeof(slot));
    struct batch *batch = batch_new("a registered buffer in a stack", 4);
    for (size_t i = 0; i < batch->count; i++) {
        pass_collections(3);
        send_gift(&ring, batch, i);
        pass_collections(1);
        check_object(batch, i, *sleepers[0].in_stack);
    }
}

// A collection that read one of them would crash.
Test(settled, are_not_read_by_a_young_collection, .timeout = 300)
{
    begin(YOUNG);
    GC_gcollect();
    pass_collections(3);
    struct tamis_stats before, after;
    tamis_get_stats(&before);
    if (!before.young_collections)
        cr_skip_test("the kernel does not track writes here");
    for (size_t i = 0; i < SLEEPERS; i += 25)
        cr_assert_eq(mprotect(tamis_stack_base(sleepers[i].fiber->stack), SLEEPER_BYTES, PROT_NONE),
                     0);
    pass_collections(1);
    tamis_get_stats(&after);
    cr_assert_gt(after.young_collections, before.young_collections);
}
