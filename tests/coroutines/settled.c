// A pause skips the parked stacks that were scanned before and have not been written since. These
// tests change such stacks in every way, beside enough others for the skipping to begin.
#include "fiber.h"

#include <criterion/criterion.h>
#include <criterion/parameterized.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { SLEEPERS = 2000, SLEEPER_BYTES = 32 * 1024, OLD_BYTES = 16 << 20 };
enum mode { YOUNG = 1, CONCURRENT = 2, VERIFIED = 4 };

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

OUTLINE void allocate_a_little(void)
{
    for (int i = 0; i < 20; i++)
        memset(GC_MALLOC(200), 0xEE, 200);
}

OUTLINE void pass_collections(GC_word count)
{
    scrub();
    for (GC_word end = GC_get_gc_no() + count; GC_get_gc_no() < end;)
        allocate_a_little();
}

static void begin(enum mode mode)
{
    setenv("TAMIS_YOUNG", mode & YOUNG ? "always" : "off", 1);
    setenv("GC_PAUSE_TIME_TARGET", mode & CONCURRENT ? "0" : "999999", 1);
    if (mode & VERIFIED)
        setenv("TAMIS_VERIFY", "1", 1);
    GC_INIT();
    ballast = GC_MALLOC(OLD_BYTES);
    for (size_t i = 0; i < SLEEPERS; i++)
        add_sleeper(i);
    pass_collections(3);
}

static struct criterion_test_params modes(void)
{
    static enum mode all[] = {YOUNG, CONCURRENT, YOUNG | CONCURRENT, YOUNG | VERIFIED,
                              CONCURRENT | VERIFIED};
    return cr_make_param_array(enum mode, all, sizeof all / sizeof *all);
}

#define IN_EACH_MODE(name)                                                                         \
    ParameterizedTestParameters(settled, name)                                                     \
    {                                                                                              \
        return modes();                                                                            \
    }                                                                                              \
    ParameterizedTest(enum mode *mode, settled, name, .timeout = 300)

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

static void check_dies_unasked(const struct batch *batch, size_t least)
{
    for (int i = 0; batch_dead(batch) < least * 9 / 10; i++) {
        CHECK(i < 100, "only %zu of %zu dead objects went", batch_dead(batch), least);
        pass_collections(1);
    }
}

IN_EACH_MODE(hold_what_is_written_by_resuming_by_pointer_or_by_system_call)
{
    begin(*mode);
    struct batch *batch = check_gifts_survive();
    for (size_t i = 0; i < SLEEPERS; i++)
        *sleepers[i].in_stack = NULL;
    check_dies_unasked(batch, SLEEPERS);
}

IN_EACH_MODE(die_with_their_owners)
{
    begin(*mode);
    struct batch *batch = check_gifts_survive();
    drop(owners, SLEEPERS);
    check_dies_unasked(batch, SLEEPERS / 2);
    for (size_t i = 0; i < SLEEPERS; i += 2)
        check_object(batch, i, *sleepers[i].in_stack);
}

IN_EACH_MODE(are_watched_again_in_a_child_and_after_losing_the_descriptors)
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
