// Threads that run on stacks which the collector was not told about.
#include "foreign.h"

#include <criterion/criterion.h>
#include <gc/gc_mark.h>

#include <signal.h>

TestSuite(stacks, .timeout = 60);

static void on_malloc_memory(void)
{
    run_on(malloc(STACK_BYTES));
}

Test(stacks, makecontext_in_malloc_memory)
{
    try_every_way(on_malloc_memory);
}

static void on_mapping(void)
{
    run_on(map_stack(STACK_BYTES));
}

Test(stacks, makecontext_in_a_mapping)
{
    try_every_way(on_mapping);
}

static void on_pointer_free_object(void)
{
    run_on(GC_MALLOC_ATOMIC(STACK_BYTES));
}

Test(stacks, makecontext_in_a_pointer_free_object)
{
    try_every_way(on_pointer_free_object);
}

static void on_static_array(void)
{
    static char array[STACK_BYTES] __attribute__((aligned(16)));
    run_on(array);
}

Test(stacks, makecontext_in_data_that_is_no_root)
{
    GC_set_no_dls(1);
    try_every_way(on_static_array);
}

static void on_local_array(void)
{
    char array[STACK_BYTES] __attribute__((aligned(16)));
    run_on(array);
}

Test(stacks, makecontext_in_a_local_array_keeps_the_frames_below_it)
{
    try_every_way(on_local_array);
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

static void signal_on(void *stack)
{
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_BYTES}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    hold_around("the interrupted stack", raise_signal);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

static void on_altstack(void)
{
    signal_on(malloc(STACK_BYTES));
}

Test(stacks, a_handler_on_the_alternate_stack)
{
    try_every_way(on_altstack);
}

static void on_local_altstack(void)
{
    char array[STACK_BYTES];
    signal_on(array);
}

Test(stacks, an_alternate_stack_in_a_local_array)
{
    try_every_way(on_local_altstack);
}

Test(stacks, a_handler_that_interrupted_a_foreign_stack)
{
    foreign_body = on_altstack;
    try_every_way(on_mapping);
}

static void beside_altstack(void)
{
    sigaltstack(&(stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES}, NULL);
    hold_innermost();
}

Test(stacks, an_alternate_stack_that_only_the_stop_signal_uses)
{
    collect_for_thread(beside_altstack);
}

static struct batch *altstack_batch;

OUTLINE void install_object_as_altstack(void)
{
    void *object = GC_MALLOC_ATOMIC(STACK_BYTES);
    altstack_batch = batch_new("an alternate stack", 1);
    altstack_batch->link[0] = GC_HIDE_POINTER(object);
    GC_general_register_disappearing_link((void **)altstack_batch->link, object);
    sigaltstack(&(stack_t){.ss_sp = object, .ss_size = STACK_BYTES}, NULL);
}

static void with_object_as_altstack(void)
{
    install_object_as_altstack();
    scrub();
    undergo_collections();
    CHECK(batch_dead(altstack_batch) == 0, "the alternate stack was collected");
}

Test(stacks, an_alternate_stack_in_the_heap_is_kept)
{
    try_every_way(with_object_as_altstack);
}

static size_t resident_bytes(char *begin, size_t bytes)
{
    size_t page = (size_t)getpagesize();
    size_t resident = 0;
    for (size_t at = 0; at < bytes; at += page) {
        unsigned char flags = 0;
        mincore(begin + at, page, &flags);
        resident += (flags & 1) * page;
    }
    return resident;
}

static void leave_own_stack_untouched(void)
{
    pthread_attr_t attributes;
    void *own;
    size_t bytes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &own, &bytes);
    char *pool = map_stack(64 * MIB);
    madvise(pool, 64 * MIB, MADV_NOHUGEPAGE);
    run_on(pool);
    CHECK(resident_bytes(own, bytes / 2) == 0, "the unused half of the thread's stack was read");
    CHECK(resident_bytes(pool, 64 * MIB) < MIB, "the rest of the mapping was read");
}

Test(stacks, pages_that_were_never_used_stay_untouched)
{
    collect_for_thread(leave_own_stack_untouched);
}

static struct batch *left_behind;

OUTLINE void leave_pointers_deep(void)
{
    struct {
        slot deep[HELD];
        char gap[128 * 1024];
    } frame;
    left_behind = hold("the dead part of a stack", frame.deep, HELD);
}

static void with_dead_frames(void)
{
    leave_pointers_deep();
    undergo_collections();
    CHECK(batch_dead(left_behind) >= HELD * 9 / 10, "the dead part of a stack kept objects alive");
}

Test(stacks, the_dead_part_is_no_root)
{
    try_every_way(with_dead_frames);
}

Test(stacks, a_stack_that_the_program_gave_to_pthread_create)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, malloc(STACK_BYTES), STACK_BYTES);
    undergo_collections = await_collections;
    expect_threads(2);
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, &attributes, run_scene, on_mapping), 0);
    meet();
    collect();
    meet();
    join(thread);
    control();
}

static struct batch *beyond_bottom;

static void hold_and_look_beyond(void)
{
    hold_innermost();
    CHECK(batch_dead(beyond_bottom) >= HELD * 9 / 10, "memory above the bottom was scanned");
}

Test(stacks, gc_stackbottom_bounds_a_foreign_stack)
{
    GC_INIT();
    char *initial = GC_stackbottom;
    cr_assert((char *)&initial < initial && initial - (char *)&initial < (ptrdiff_t)MIB);
    char *memory = map_stack(2 * STACK_BYTES);
    beyond_bottom = hold("beyond the bottom", (slot *)(memory + STACK_BYTES), HELD);
    GC_stackbottom = memory + STACK_BYTES;
    foreign_body = hold_and_look_beyond;
    run_on(memory);
}

Test(stacks, a_bottom_left_over_from_another_stack_loses_nothing)
{
    GC_INIT();
    char *memory = map_stack(3 * STACK_BYTES);
    mprotect(memory + 2 * STACK_BYTES, (size_t)getpagesize(), PROT_NONE);
    char *wrong[] = {GC_stackbottom, memory + STACK_BYTES, memory + 3 * STACK_BYTES};
    for (size_t i = 0; i < 3; i++) {
        GC_stackbottom = wrong[i];
        hold_innermost();
        run_on(memory + STACK_BYTES);
    }
}

static void *thread_handle;
static struct GC_stack_base fiber_base;

static void run_fiber(void)
{
    struct GC_stack_base own;
    struct GC_stack_base declared;
    GC_get_stack_base(&own);
    thread_handle = GC_get_my_stackbottom(&declared);
    CHECK(thread_handle && own.mem_base == declared.mem_base && (void *)&own < own.mem_base,
          "wrong stack base");
    run_on((char *)fiber_base.mem_base - STACK_BYTES);
    GC_get_my_stackbottom(&declared);
    CHECK(declared.mem_base == fiber_base.mem_base, "the bottom was not kept");
}

static void set_bottom(void)
{
    GC_set_stackbottom(thread_handle, &fiber_base);
}

Test(stacks, the_roots_callback_may_set_another_threads_bottom)
{
    GC_INIT();
    fiber_base.mem_base = (char *)map_stack(2 * STACK_BYTES) + STACK_BYTES;
    beyond_bottom = hold("beyond the bottom", fiber_base.mem_base, HELD);
    foreign_body = hold_and_look_beyond;
    GC_set_push_other_roots(set_bottom);
    collect_for_thread(run_fiber);
}

static void scan_deeper(void **sp, void *thread)
{
    if (pthread_equal((pthread_t)thread, pthread_self()))
        *sp = (char *)*sp - 256 * 1024;
}

Test(stacks, a_corrector_moves_the_start_of_the_scan)
{
    GC_set_sp_corrector(scan_deeper);
    cr_assert_eq(GC_get_sp_corrector(), scan_deeper);
    leave_pointers_deep();
    collect();
    cr_assert_eq(batch_dead(left_behind), 0);
    GC_set_sp_corrector(NULL);
    check_reclaimed(left_behind);
}
