// Threads, modules, children and system calls during a collection.
#define GC_THREADS
#include "scene.h"

#include "tests/emutls/control.h"
#include "tests/support/ring.h"
#include "tests/support/threads.h"

#include <gc/javaxfc.h>
#include <sys/wait.h>
#include <ucontext.h>

TestSuite(process, .init = start_incremental_mode, .timeout = 200);

static pid_t (*make_child)(void);

static void go_on_in_child_too(slot *holder, slot *source)
{
    static size_t offset;
    copy_batch(holder, source);
    drop(source, HELD);
    pid_t child = make_child();
    if (child == 0) {
        GC_register_displacement(8 + offset); // Must not wait for the parent's helpers.
        run_cycle();
        finish_and_check(holder);
        drop(holder, HELD);
        run_cycle();
        _exit(batch_dead(scene_batch) < HELD * 9 / 10);
    }
    offset += 8;
    int status;
    CHECK(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0, "a child failed");
}

Test(process, both_sides_of_a_fork_go_on)
{
    make_child = fork;
    play((struct scene){.act = go_on_in_child_too});
}

Test(process, both_sides_of_a_fork_without_handlers_go_on)
{
    make_child = _Fork;
    play((struct scene){.act = go_on_in_child_too});
}

static void *module;

static slot *load_module(void)
{
    module = load(BUILT("torture/module-0.so"));
    slot *holder = GC_malloc(HELD_BYTES);
    *(slot *)symbol(module, "data_slots") = *(slot *)symbol(module, "tls_slots") = (void *)holder;
    return holder;
}

static void swap_modules(slot *holder, slot *source)
{
    (void)holder;
    dlclose(module);
    module = load(BUILT("torture/module-1.so"));
    *(slot *)symbol(module, "data_slots") = (void *)new_copy(source);
}

static slot *close_module(slot *holder)
{
    put(holder, *(slot *)symbol(module, "data_slots"));
    dlclose(module);
    return holder[0];
}

Test(process, one_module_is_closed_and_pointers_move_to_another)
{
    play((struct scene){.prepare = load_module, .act = swap_modules, .find = close_module});
}

static void *copy_and_exit(void *source)
{
    GC_free(GC_malloc(HELD_BYTES)); // Leaves a bin behind, too.
    return (void *)new_copy(source);
}

static void pass_through_thread(slot *holder, slot *source)
{
    put(holder, join(start(copy_and_exit, (intptr_t)source)));
}

Test(process, pointers_move_to_the_last_object_of_a_thread)
{
    play((struct scene){.act = pass_through_thread, .find = in_first_slot});
}

static slot *in_emulated_tls(slot *holder)
{
    (void)holder;
    static struct control variable = {HELD_BYTES, sizeof(slot), 0, NULL};
    return address_of(&variable);
}

static void copy_to_emulated_tls(slot *holder, slot *source)
{
    copy_batch(in_emulated_tls(holder), source);
}

static void clear_emulated_tls(slot *holder)
{
    drop(in_emulated_tls(holder), HELD);
}

Test(process, pointers_move_to_emulated_tls)
{
    play((struct scene){NULL, copy_to_emulated_tls, in_emulated_tls, clear_emulated_tls, false});
}

static tamis_stack *stack;
static ucontext_t own_context, coroutine_context;
static slot *volatile passed;

static void jump(void *from, void *to)
{
    swapcontext(from, to);
}

static void yield(void)
{
    tamis_stack_switch(NULL, jump, &coroutine_context, &own_context);
}

static void resume_with(slot *slots)
{
    passed = slots;
    tamis_stack_switch(stack, jump, &own_context, &coroutine_context);
    passed = NULL;
}

static void keep_for_a_while(void)
{
    slot kept[HELD];
    yield();
    copy_batch(kept, passed);
    yield();
    copy_batch(passed, kept);
    yield();
}

// The holder owns the stack.
static slot *new_coroutine(void)
{
    slot *owner = GC_malloc(HELD_BYTES);
    stack = tamis_stack_new(MIB / 4, (void *)owner);
    getcontext(&coroutine_context);
    coroutine_context.uc_stack = (stack_t){tamis_stack_base(stack), 0, tamis_stack_size(stack)};
    makecontext(&coroutine_context, keep_for_a_while, 0);
    resume_with(NULL);
    return owner;
}

static void give_to_coroutine(slot *holder, slot *source)
{
    (void)holder;
    resume_with(source);
}

static slot *take_from_coroutine(slot *holder)
{
    resume_with(holder);
    return holder;
}

Test(process, pointers_move_to_a_parked_coroutine)
{
    play((struct scene){
        .prepare = new_coroutine, .act = give_to_coroutine, .find = take_from_coroutine});
}

static void copy_through_pipe(slot *holder, slot *source)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && write(ends[1], (void *)source, HELD_BYTES) == HELD_BYTES &&
              read(ends[0], (void *)holder, HELD_BYTES) == HELD_BYTES,
          "a system call failed: %s", strerror(errno));
    GC_end_stubborn_change((void *)holder);
    close(ends[0]);
    close(ends[1]);
}

Test(process, a_system_call_stores_pointers)
{
    play((struct scene){.act = copy_through_pipe});
}

static struct ring ring;

static slot *new_buffer(void)
{
    slot *buffer = GC_malloc(MIB / 8);
    ring_register(&ring, (void *)buffer, HELD_BYTES);
    return buffer;
}

static void copy_through_ring(slot *holder, slot *source)
{
    ring_copy(&ring, (void *)holder, (void *)source, HELD_BYTES);
    GC_end_stubborn_change((void *)holder);
}

static void unregister(slot *holder)
{
    (void)holder;
    ring_unregister(&ring);
}

Test(process, io_uring_stores_pointers_in_a_registered_buffer)
{
    if (!ring_open(&ring))
        cr_skip_test("io_uring is not allowed here");
    play((struct scene){.prepare = new_buffer, .act = copy_through_ring, .clean_up = unregister});
}

static bool must_stop;

static void *allocate_until_stopped(void *unused)
{
    while (!__atomic_load_n(&must_stop, __ATOMIC_RELAXED))
        GC_free(GC_realloc(GC_malloc(100), 3000));
    return unused;
}

Test(process, collections_end_while_an_allocating_thread_is_suspended)
{
    add_ballast();
    static slot kept[HELD];
    scene_batch = hold("beside a suspended thread", kept, HELD);
    pthread_t thread = start(allocate_until_stopped, 0);
    for (int round = 0; round < 20; round++) {
        start_cycle();
        GC_suspend_thread(thread);
        run_cycle();
        GC_resume_thread(thread);
    }
    __atomic_store_n(&must_stop, true, __ATOMIC_RELAXED);
    join(thread);
    finish_and_check(kept);
    control();
}
