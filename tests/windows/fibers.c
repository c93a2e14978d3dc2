// Fibers need no registration: the frames, parameter and FLS values of each are roots, whether it
// is running, parked or yet to start, until it is deleted.
#include "gc/os/windows/api.h"
#include "places.h"

#include <stdatomic.h>
#include <tamis.h>
#include <ucontext.h>

enum { PAGE = 4096, FIBERS = 50, SWITCHES = 300000 };

static void *main_fiber;
static DWORD keys[HELD];
static struct batch *on_stack, *in_fls, *in_dead_frame;
static slot parameters[FIBERS];
static size_t turn;
static atomic_bool has_switched;

// Deep enough that the calls which follow do not overwrite it.
OUTLINE void leave_dead_frame(void)
{
    slot slots[HELD + 8192];
    in_dead_frame = hold("a parked fiber's dead frame", slots, HELD);
}

static void WINAPI keep(void *unused)
{
    (void)unused;
    slot slots[HELD];
    on_stack = hold("a fiber's stack", slots, HELD);
    in_fls = batch_new("a fiber's FLS values", HELD);
    for (size_t i = 0; i < HELD; i++)
        FlsSetValue(keys[i], batch_object(in_fls, i));
    leave_dead_frame();
    for (;;) {
        SwitchToFiber(main_fiber);
        collect();
        check_held(on_stack, slots);
        for (size_t i = 0; i < HELD; i++)
            check_object(in_fls, i, FlsGetValue(keys[i]));
    }
}

static DWORD WINAPI resume_elsewhere(void *fiber)
{
    void *outer = main_fiber;
    main_fiber = ConvertThreadToFiber(NULL);
    SwitchToFiber(fiber);
    ConvertFiberToThread();
    main_fiber = outer;
    return 0;
}

static void check_stacks_and_keys(void)
{
    slot slots[HELD];
    struct batch *own = hold("the stack of a thread that runs another fiber", slots, HELD);
    void *fiber = CreateFiber(0, keep, NULL);
    SwitchToFiber(fiber);
    check_reclaimed(in_dead_frame);
    SwitchToFiber(fiber);
    check_held(own, slots);
    finish(CreateThread(NULL, 0, resume_elsewhere, fiber, 0, NULL));
    DeleteFiber(fiber);
    check_reclaimed(on_stack);
    check_reclaimed(in_fls);
}

static void WINAPI pass_on_parameter(void *parameter)
{
    parameters[turn] = parameter;
    SwitchToFiber(main_fiber);
}

static void check_parameters(void)
{
    struct batch *b = batch_new("the parameter of a fiber that has yet to start", FIBERS);
    void *fibers[FIBERS];
    for (size_t i = 0; i < FIBERS; i++)
        fibers[i] = CreateFiber(0, pass_on_parameter, batch_object(b, i));
    collect();
    for (turn = 0; turn < FIBERS; turn++)
        SwitchToFiber(fibers[turn]);
    check_held(b, parameters);
    drop(parameters, FIBERS);
    for (size_t i = 0; i < FIBERS; i++)
        DeleteFiber(fibers[i]);
    check_reclaimed(b);
}

// The compiler keeps the pointers in registers, which a switch moves to the fiber's record.
static void switch_to_and_fro(void *other)
{
    struct batch *b = batch_new("a fiber that is being switched", 2);
    void *first = batch_object(b, 0), *second = batch_object(b, 1);
    scrub();
    for (size_t i = 0; i < SWITCHES; i++)
        SwitchToFiber(other);
    check_object(b, 0, first);
    check_object(b, 1, second);
}

static void WINAPI run_partner(void *other)
{
    for (;;)
        switch_to_and_fro(other);
}

static DWORD WINAPI switch_during_collections(void *unused)
{
    (void)unused;
    void *partner = CreateFiber(0, run_partner, ConvertThreadToFiber(NULL));
    for (int i = 0; i < 20; i++)
        switch_to_and_fro(partner);
    has_switched = true;
    return 0;
}

// As if it had overflowed, which leaves only the lowest page unusable.
static void remove_own_guard(void)
{
    ULONG_PTR low, high;
    DWORD before;
    GetCurrentThreadStackLimits(&low, &high);
    low += PAGE;
    CHECK(VirtualAlloc((void *)low, high - low, MEM_COMMIT, PAGE_READWRITE) &&
              VirtualProtect((void *)low, high - low, PAGE_READWRITE, &before),
          "cannot commit a stack");
    tam_own_thread_block()->frames.StackLimit = (void *)low;
}

static void WINAPI collect_and_go_back(void *other)
{
    collect();
    SwitchToFiber(other);
}

static DWORD WINAPI park_without_guard(void *unused)
{
    (void)unused;
    remove_own_guard();
    slot slots[HELD];
    on_stack = hold("a parked stack with no guard page", slots, HELD);
    void *fiber = CreateFiber(0, collect_and_go_back, ConvertThreadToFiber(NULL));
    SwitchToFiber(fiber);
    check_held(on_stack, slots);
    DeleteFiber(fiber);
    ConvertFiberToThread();
    return 0;
}

static void check_stack_without_guard(void)
{
    finish(CreateThread(NULL, MIB, park_without_guard, NULL, 0, NULL));
    check_reclaimed(on_stack);
}

static ucontext_t scheduler, coroutine;

static void keep_on_guarded_stack(void)
{
    slot slots[HELD];
    on_stack = hold("a stack with a guard page and no record", slots, HELD);
    collect();
    swapcontext(&coroutine, &scheduler);
    check_held(on_stack, slots);
}

// As Boost.Context makes them.
static void check_switch_by_hand(void)
{
    enum { BYTES = 64 * PAGE };
    slot slots[HELD];
    struct batch *own = hold("the stack of a thread that has switched by hand", slots, HELD);
    char *low = VirtualAlloc(NULL, BYTES, MEM_COMMIT, PAGE_READWRITE);
    DWORD before;
    CHECK(low && VirtualProtect(low, PAGE, PAGE_READWRITE | PAGE_GUARD, &before), "no stack");
    coroutine = (ucontext_t){.uc_stack = {low + PAGE, 0, BYTES - PAGE}, .uc_link = &scheduler};
    makecontext(&coroutine, keep_on_guarded_stack, 0);
    swapcontext(&scheduler, &coroutine);
    check_held(own, slots);
    collect();
    swapcontext(&scheduler, &coroutine);
    VirtualFree(low, 0, MEM_RELEASE);
    check_reclaimed(on_stack);
}

// Or each pause would scan those, and search the heaps for their records.
static void check_nothing_passes_for_parked(void)
{
    struct tamis_stats stats;
    GC_gcollect();
    tamis_get_stats(&stats);
    CHECK(stats.root_bytes[TAMIS_ROOT_COROUTINES] == 0, "%zu bytes of parked stacks were found",
          stats.root_bytes[TAMIS_ROOT_COROUTINES]);
}

int main(void)
{
    check_nothing_passes_for_parked();
    for (size_t i = 0; i < HELD; i++)
        keys[i] = FlsAlloc(NULL);
    check_switch_by_hand();
    check_stack_without_guard();
    main_fiber = ConvertThreadToFiber(NULL);
    check_stacks_and_keys();
    check_parameters();

    HANDLE switcher = CreateThread(NULL, 0, switch_during_collections, NULL, 0, NULL);
    while (!has_switched)
        GC_gcollect(), Sleep(1);
    finish(switcher);
}
