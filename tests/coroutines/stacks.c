// Coroutine stacks that the collector is told about.
#include "fiber.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>

#include <signal.h>
#include <sys/mman.h>

TestSuite(coroutines, .timeout = 60);

static struct fiber *parked(const void *owner, void (*body)(struct fiber *))
{
    struct fiber *fiber = fiber_on(tamis_stack_new(STACK_BYTES, owner), body);
    resume(fiber);
    return fiber;
}

static void check_is_root_until_freed(tamis_stack *kept, tamis_stack *freed)
{
    struct fiber *fibers[] = {fiber_on(kept, hold_and_yield), fiber_on(freed, hold_and_yield)};
    resume(fibers[0]);
    resume(fibers[1]);
    collect();
    cr_assert_eq(batch_dead(fibers[1]->batch), 0);
    tamis_stack_free(freed);
    check_reclaimed(fibers[1]->batch);
    resume(fibers[0]);
    cr_assert(fibers[0]->done);
    cr_assert_null(tamis_stack_current());
}

Test(coroutines, an_allocated_stack_is_a_root_until_it_is_freed)
{
    check_is_root_until_freed(tamis_stack_new(STACK_BYTES, NULL),
                              tamis_stack_new(STACK_BYTES, NULL));
}

Test(coroutines, so_is_a_registered_one)
{
    check_is_root_until_freed(tamis_stack_register(malloc(STACK_BYTES), STACK_BYTES, NULL),
                              tamis_stack_register(malloc(STACK_BYTES), STACK_BYTES, NULL));
}

OUTLINE struct fiber *parked_on_object(void)
{
    struct fiber *fiber = fiber_on(
        tamis_stack_register(GC_MALLOC_ATOMIC(STACK_BYTES), STACK_BYTES, NULL), hold_and_yield);
    resume(fiber);
    return fiber;
}

Test(coroutines, a_registered_stack_in_the_heap_is_kept)
{
    struct fiber *fiber = parked_on_object();
    collect();
    cr_assert(GC_base(tamis_stack_base(fiber->stack)));
    resume(fiber);
    cr_assert(fiber->done);
}

Test(coroutines, a_large_registered_stack_that_has_not_run_is_a_root_and_stays_untouched)
{
    size_t bytes = 256 * MIB;
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    slot *middle = (slot *)(memory + bytes / 2);
    struct batch *b = hold("a registered stack", middle, HELD);
    tamis_stack *stack = tamis_stack_register(memory, bytes, NULL);
    collect();
    check_held(b, middle);
    unsigned char resident = 1;
    cr_assert(mincore(memory + bytes / 4, 1, &resident) == 0 && !(resident & 1));
    tamis_stack_free(stack);
    check_reclaimed(b);
}

static struct fiber *leaving;

static void swap_to_caller(void)
{
    swap(&leaving->context, &leaving->caller);
}

static void hold_and_leave(struct fiber *self)
{
    volatile char above[4096] = {0};
    leaving = self;
    hold_around("a stack left without notice", swap_to_caller);
    (void)above[0];
}

Test(coroutines, a_stack_may_be_left_without_notice_in_its_first_run)
{
    struct fiber *fiber = parked(NULL, hold_and_leave);
    collect();
    control();
    resume(fiber);
    cr_assert(fiber->done);
}

OUTLINE struct batch *leave_pointers_deep(void)
{
    struct {
        slot deep[HELD];
        char gap[48 * 1024];
    } frame;
    return hold("the dead part of a stack", frame.deep, HELD);
}

static void go_deep_and_yield(struct fiber *self)
{
    self->batch = leave_pointers_deep();
    yield(self);
}

Test(coroutines, only_the_live_part_of_a_parked_stack_is_scanned)
{
    check_reclaimed(parked(NULL, go_deep_and_yield)->batch);
}

static struct batch *below_own_frames;

static void collect_on_fiber(struct fiber *self)
{
    check_reclaimed(below_own_frames);
    check_reclaimed(leave_pointers_deep());
    hold_around("a running coroutine", collect);
    (void)self;
}

static void resume_collecting_fiber(void)
{
    below_own_frames = leave_pointers_deep();
    parked(NULL, collect_on_fiber);
}

Test(coroutines, only_the_live_parts_of_a_running_one_and_of_the_threads_own_stack_are_scanned)
{
    hold_around("the thread's own stack", resume_collecting_fiber);
}

static void *volatile owners[HELD];

static void hold_own_owner(struct fiber *self)
{
    slot owner = owners[0];
    hold_and_yield(self);
    (void)owner;
}

OUTLINE struct fiber *parked_with_new_owner(size_t i)
{
    owners[0] = GC_MALLOC(32);
    struct fiber *fiber = parked((char *)owners[0] + 8, hold_own_owner);
    owners[i] = owners[0];
    return fiber;
}

static size_t count_collected(struct fiber **fibers, size_t count)
{
    size_t collected = 0;
    for (size_t i = 0; i < count; i++)
        collected += batch_dead(fibers[i]->batch) > HELD / 2;
    return collected;
}

Test(coroutines, an_owned_stack_lives_as_long_as_its_owner)
{
    struct fiber *fibers[HELD];
    for (size_t i = HELD; i-- > 0;)
        fibers[i] = parked_with_new_owner(i);
    collect();
    cr_assert_eq(count_collected(fibers, HELD), 0);

    cr_assert_eq(tamis_stack_set_owner(fibers[0]->stack, NULL), 0);
    owners[0] = NULL;
    drop(owners + HELD / 2, HELD / 2);
    collect();
    cr_assert_geq(count_collected(fibers + HELD / 2, HELD / 2), HELD / 2 - 5);
    for (size_t i = 0; i < HELD / 2; i++)
        resume(fibers[i]);
}

static void collect_and_finish(struct fiber *self)
{
    owners[0] = NULL;
    hold_around("a running coroutine", collect);
    CHECK(batch_dead(self->batch) == 0, "the owner of a running stack was collected");
}

Test(coroutines, a_running_stack_keeps_its_owner)
{
    struct batch *b = hold("an owner", owners, 1);
    struct fiber *fiber = fiber_on(tamis_stack_new(STACK_BYTES, owners[0]), collect_and_finish);
    fiber->batch = b;
    resume(fiber);
    cr_assert(fiber->done);
}

static int finalized;

// Links are cleared before finalizers run, so only the contents can tell.
static void fill_and_yield(struct fiber *self)
{
    char *text = GC_STRDUP("held by the stack alone");
    yield(self);
    CHECK(GC_base(text) && strcmp(text, "held by the stack alone") == 0, "the text was collected");
}

static void finish_fiber(void *owner, void *fiber)
{
    (void)owner;
    resume(fiber);
    tamis_stack_free(((struct fiber *)fiber)->stack);
    finalized++;
}

Test(coroutines, the_owners_finalizer_may_still_resume_it)
{
    GC_set_finalize_on_demand(1);
    for (size_t i = 0; i < HELD; i++) {
        void *owner = GC_MALLOC(16);
        GC_register_finalizer_no_order(owner, finish_fiber, parked(owner, fill_and_yield), NULL,
                                       NULL);
    }
    collect();
    GC_invoke_finalizers();
    cr_assert_geq(finalized, HELD * 9 / 10);
}

static void hold_predecessor(struct fiber *self)
{
    slot predecessor = owners[0];
    yield(self);
    (void)predecessor;
}

// At quadratic cost this would take minutes.
Test(coroutines, a_long_chain_of_owners_is_followed)
{
    enum { LENGTH = 30000 };
    struct batch *b = hold("the far end of a chain", owners, 1);
    for (int i = 0; i < LENGTH; i++) {
        void *owner = GC_MALLOC(16);
        parked(owner, hold_predecessor);
        owners[0] = owner;
    }
    collect();
    cr_assert_eq(batch_dead(b), 0);
    control();
}

Test(coroutines, abandoned_stacks_are_reclaimed_unasked)
{
    size_t before = process_bytes("VmRSS:");
    for (int i = 0; i < 50000; i++)
        free(parked(GC_MALLOC(16), yield));
    cr_assert_lt(process_bytes("VmRSS:"), before + 50 * MIB);
}

static struct fiber *migrants[8];
static atomic_bool taken[8];

static void churn_and_yield(struct fiber *self)
{
    for (;;)
        hold_and_yield(self);
}

static void *resume_any(void *unused)
{
    for (size_t i = 0; i < 300; i++) {
        if (atomic_exchange(&taken[i % 8], true))
            continue;
        resume(migrants[i % 8]);
        taken[i % 8] = false;
    }
    return unused;
}

Test(coroutines, move_between_threads_during_collections)
{
    for (size_t i = 0; i < 8; i++)
        migrants[i] = parked(NULL, churn_and_yield);
    pthread_t workers[] = {start(resume_any, 0), start(resume_any, 0), start(resume_any, 0)};
    for (int i = 0; i < 200; i++) {
        collect_for_sure();
        sleep_ms(1);
    }
    for (size_t i = 0; i < 3; i++)
        join(workers[i]);
    control();
}

static void leave_unannounced(struct fiber *self)
{
    slot stack[HELD];
    self->batch = hold("a stack that was left unannounced", stack, HELD);
    swapcontext(&self->context, &self->caller);
    check_held(self->batch, stack);
}

static void yield_then_leave_unannounced(struct fiber *self)
{
    yield(self);
    leave_unannounced(self);
}

Test(coroutines, a_stack_that_was_left_unannounced_is_scanned_whole)
{
    struct fiber *fiber = parked(NULL, yield_then_leave_unannounced);
    resume(fiber);
    collect();
    resume(fiber);
    cr_assert(fiber->done);
}

Test(coroutines, bad_arguments_are_refused)
{
    static char not_an_object;
    cr_assert(!tamis_stack_new(SIZE_MAX, NULL) && errno == EINVAL);
    cr_assert(!tamis_stack_new(STACK_BYTES, &not_an_object) && errno == EINVAL);
    cr_assert(!tamis_stack_register(NULL, STACK_BYTES, NULL) && errno == EINVAL);
    cr_assert(!tamis_stack_register(&not_an_object, SIZE_MAX, NULL) && errno == EINVAL);
    tamis_stack *smallest = tamis_stack_new(0, NULL);
    cr_assert_geq(tamis_stack_size(smallest), 16 * 1024);
    cr_assert(tamis_stack_set_owner(smallest, &not_an_object) == -1 && errno == EINVAL);
    tamis_stack_free(NULL);
}

static void free_twice(void)
{
    tamis_stack *stack = tamis_stack_new(0, NULL);
    tamis_stack_free(stack);
    tamis_stack_free(stack);
}

static void free_own_stack(struct fiber *self)
{
    tamis_stack_free(self->stack);
}

static void free_while_running(void)
{
    parked(NULL, free_own_stack);
}

Test(coroutines, a_wrong_free_gets_a_message)
{
    struct outcome got = run_function(free_twice);
    cr_assert(got.status == 128 + SIGABRT && strstr(got.err, "freed already"), "%s", got.err);
    got = run_function(free_while_running);
    cr_assert(got.status == 128 + SIGABRT && strstr(got.err, "running on"), "%s", got.err);
}

static void overflow(void)
{
    tamis_stack *stack = tamis_stack_new(0, NULL);
    tamis_stack_new(0, NULL);
    ((volatile char *)tamis_stack_base(stack))[-1] = 1;
}

Test(coroutines, an_overflow_faults)
{
    cr_assert_eq(run_function(overflow).status, 128 + SIGSEGV);
}
