// Where a stack that the collector was not told about ends, whatever the mappings look like.
#include "foreign.h"
#include "tests/cases/sandbox.h"

#include <criterion/criterion.h>

#include <signal.h>

TestSuite(stack_bounds, .timeout = 60);

enum { GUARD_INSTALL = 102 };
#define AUTODISARM ((int)(1U << 31))

OUTLINE void go_deep(void)
{
    volatile char gap[STACK_BYTES / 2];
    gap[0] = 0;
    hold_innermost();
    gap[1] = gap[0];
}

static void hold_above_gap(void)
{
    hold_around("the far end of a split stack", go_deep);
}

static void split_and_run(char *stack)
{
    size_t page = (size_t)getpagesize();
    for (size_t at = 0; at < STACK_BYTES; at += 2 * page)
        CHECK(madvise(stack + at, page, MADV_DONTDUMP) == 0, "madvise failed");
    CHECK(mlock(stack + STACK_BYTES * 3 / 4, 1) == 0, "mlock failed");
    foreign_body = hold_above_gap;
    run_on(stack);
}

static void on_split_mapping(void)
{
    split_and_run(map_stack(STACK_BYTES));
}

Test(stack_bounds, a_stack_goes_on_where_its_mapping_is_split)
{
    try_every_way(on_split_mapping);
}

Test(stack_bounds, also_on_a_kernel_that_only_lists_its_mappings)
{
    forbid(SYS_ioctl, SECCOMP_RET_ERRNO | ENOTTY);
    try_every_way(on_split_mapping);
}

Test(stack_bounds, also_without_proc_and_msync)
{
    GC_INIT();
    forbid(SYS_openat, SECCOMP_RET_ERRNO | ENOENT);
    forbid(SYS_msync, SECCOMP_RET_ERRNO | ENOMEM);
    on_split_mapping();
    control();
}

static void on_split_shared_mapping(void)
{
    split_and_run(
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
}

Test(stack_bounds, also_in_shared_memory)
{
    try_every_way(on_split_shared_mapping);
}

// Each piece of shared memory is a file of its own.
static void on_shared_pieces(void)
{
    char *stack = map_stack(STACK_BYTES);
    for (size_t at = STACK_BYTES / 4; at < STACK_BYTES; at += STACK_BYTES / 4)
        CHECK(mmap(stack + at, STACK_BYTES / 4, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED,
              "mmap: %s", strerror(errno));
    foreign_body = hold_above_gap;
    run_on(stack);
}

Test(stack_bounds, also_where_it_is_made_of_several_files)
{
    try_every_way(on_shared_pieces);
}

static struct batch *beyond;

static void hold_and_look_beyond(void)
{
    hold_innermost();
    check_reclaimed(beyond);
}

Test(stack_bounds, a_guard_page_inside_a_mapping_ends_it)
{
    size_t page = (size_t)getpagesize();
    foreign_body = hold_and_look_beyond;
    for (size_t distance = 0; distance <= MIB; distance += MIB) {
        char *memory = map_stack(4 * MIB);
        char *guard = memory + STACK_BYTES + distance;
        if (madvise(guard, page, GUARD_INSTALL) != 0)
            cr_skip_test("such guards came with Linux 6.13");
        beyond = hold("beyond a guard page", (slot *)(guard + page), HELD);
        run_on(memory);
    }
}

static size_t finalized;

static void count_finalized(void *object, void *data)
{
    (void)object, (void)data;
    finalized++;
}

// The kernel puts a new mapping right below the last, and the table of finalizers has just grown.
Test(stack_bounds, the_collectors_tables_are_not_part_of_it)
{
    enum { COUNT = 100000 };
    GC_INIT();
    GC_disable();
    for (size_t i = 0; i < COUNT; i++)
        GC_register_finalizer_no_order(GC_MALLOC(16), count_finalized, NULL, NULL, NULL);
    GC_enable();
    foreign_body = collect;
    run_on((char *)map_stack(64 * MIB) + 64 * MIB - STACK_BYTES);
    cr_assert_gt(finalized, COUNT * 9 / 10);
}

static void on_signal(int number)
{
    (void)number;
    hold_innermost();
}

static void raise_signal(void)
{
    raise(SIGUSR1);
}

static void signal_on_disarming(void *stack)
{
    stack_t altstack = {.ss_sp = stack, .ss_size = STACK_BYTES / 2, .ss_flags = AUTODISARM};
    if (sigaltstack(&altstack, NULL) != 0)
        cr_skip_test("SS_AUTODISARM: %s", strerror(errno));
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    hold_around("the interrupted stack", raise_signal);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

static void on_disarmed_local_array(void)
{
    char array[STACK_BYTES / 2];
    signal_on_disarming(array);
}

Test(stack_bounds, a_disarmed_alternate_stack_in_a_local_array_keeps_the_frames_below_it)
{
    try_every_way(on_disarmed_local_array);
}

// Guards keep one stack from being scanned as a part of another.
static char *map_guarded_stack(void)
{
    size_t page = (size_t)getpagesize();
    char *stack = map_stack(STACK_BYTES + page);
    CHECK(mprotect(stack + STACK_BYTES, page, PROT_NONE) == 0, "mprotect failed");
    return stack;
}

static void on_guarded_stack(void)
{
    run_on(map_guarded_stack());
}

static void on_disarmed_mapping(void)
{
    signal_on_disarming(map_guarded_stack());
}

static void on_disarmed_object(void)
{
    signal_on_disarming(GC_MALLOC_ATOMIC(STACK_BYTES));
}

Test(stack_bounds, a_disarmed_alternate_stack_leads_to_the_stack_that_it_interrupted)
{
    void (*bodies[])(void) = {on_disarmed_mapping, on_disarmed_object, on_disarmed_local_array};
    for (size_t i = 0; i < 3; i++) {
        foreign_body = bodies[i];
        try_every_way(on_guarded_stack);
    }
}

Test(stack_bounds, a_former_alternate_stack_does_not_bound_a_stack_in_its_place)
{
    GC_INIT();
    char *stack = map_guarded_stack();
    GC_register_altstack(NULL, 0, stack, STACK_BYTES * 3 / 4);
    foreign_body = hold_above_gap;
    run_on(stack);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_BYTES * 3 / 4}, NULL);
    run_on(stack);
}

static ucontext_t *inner_contexts;

static void enter_inner_stack(void)
{
    swapcontext(&inner_contexts[0], &inner_contexts[1]);
}

static void with_inner_stack(void (*body)(void))
{
    char array[STACK_BYTES / 2] __attribute__((aligned(16)));
    inner_contexts = calloc(2, sizeof *inner_contexts);
    getcontext(&inner_contexts[1]);
    inner_contexts[1].uc_stack = (stack_t){.ss_sp = array, .ss_size = sizeof array};
    inner_contexts[1].uc_link = &inner_contexts[0];
    makecontext(&inner_contexts[1], body, 0);
    hold_around("the frames below an inner stack", enter_inner_stack);
}

static void hold_on_inner_stack(void)
{
    with_inner_stack(hold_innermost);
}

static void on_object(void)
{
    run_on(GC_MALLOC_ATOMIC(STACK_BYTES));
}

Test(stack_bounds, a_stack_in_a_local_array_of_a_stack_in_an_object)
{
    foreign_body = hold_on_inner_stack;
    try_every_way(on_object);
}

// Not a bool: with UBSan, gcc 12 reads a volatile one only once.
static volatile int spinning;

// On AArch64 it saves no return address.
static void spin(void)
{
    for (spinning = true; spinning;)
        continue;
}

static void *spin_on_inner_stack(void *unused)
{
    with_inner_stack(spin);
    return unused;
}

Test(stack_bounds, a_function_without_a_frame_on_a_stack_in_a_local_array)
{
    pthread_t thread = start(spin_on_inner_stack, 0);
    while (!spinning)
        sleep_ms(1);
    collect();
    spinning = false;
    join(thread);
}

static void *sleep_then_spin_on_inner_stack(void *unused)
{
    await_collections();
    return spin_on_inner_stack(unused);
}

Test(stack_bounds, a_stack_that_was_plain_at_one_stop_is_searched_again_once_it_has_run)
{
    expect_threads(2);
    pthread_t thread = start(sleep_then_spin_on_inner_stack, 0);
    meet();
    collect();
    meet();
    while (!spinning)
        sleep_ms(1);
    collect();
    spinning = false;
    join(thread);
}

static char *shared_heap;

static void *run_in_shared_heap(void *index)
{
    ucontext_t *contexts = calloc(2, sizeof *contexts);
    getcontext(&contexts[1]);
    contexts[1].uc_stack =
        (stack_t){.ss_sp = shared_heap + (intptr_t)index * STACK_BYTES, .ss_size = STACK_BYTES};
    contexts[1].uc_link = &contexts[0];
    makecontext(&contexts[1], hold_above_gap, 0);
    swapcontext(&contexts[0], &contexts[1]);
    return NULL;
}

Test(stack_bounds, many_threads_may_have_their_stacks_in_one_mapping)
{
    enum { THREADS = 16 };
    size_t bytes = 32 * MIB;
    shared_heap = memset(map_stack(bytes), 1, bytes);
    undergo_collections = await_collections;
    expect_threads(THREADS + 1);
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++)
        threads[i] = start(run_in_shared_heap, i * 7 % THREADS);
    meet();
    control();
    meet();
    for (size_t i = 0; i < THREADS; i++)
        join(threads[i]);
}

// The frames above the array are beyond the inner thread's stack pointer, but not on its stack.
static void lend_local_array_to_thread(void)
{
    struct {
        char array[STACK_BYTES / 2] __attribute__((aligned(4096)));
        slot above[HELD];
    } frame;
    struct batch *b = hold("above another thread's stack", frame.above, HELD);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, frame.array, sizeof frame.array);
    expect_threads(2);
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes, run_scene, await_collections) == 0, "no thread");
    meet();
    collect();
    meet();
    join(thread);
    check_held(b, frame.above);
}

Test(stack_bounds, another_threads_stack_pointer_does_not_end_it)
{
    foreign_body = lend_local_array_to_thread;
    run_on(map_stack(2 * MIB));
}
