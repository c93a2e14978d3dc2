// Pause and memory with many parked coroutines, each owned by an object and holding another.
#include "scaling.h"

#include <tamis.h>

#include <ucontext.h>

enum { STACK_BYTES = 64 * 1024 };

struct coroutine {
    struct coroutine *next;
};

static struct coroutine *volatile coroutines;
// Nothing is resumed, so one context will do for all.
static ucontext_t main_context;
static ucontext_t context;

static void swap(void *from, void *to)
{
    swapcontext(from, to);
}

static void hold_and_park(void)
{
    void *object = GC_MALLOC(32);
    tamis_stack_switch(NULL, swap, &context, &main_context);
    GC_reachable_here(object);
}

static void add_coroutine(void)
{
    struct coroutine *coroutine = GC_NEW(struct coroutine);
    tamis_stack *stack = tamis_stack_new(STACK_BYTES, coroutine);
    CHECK(coroutine && stack, "out of memory");
    coroutine->next = coroutines;
    coroutines = coroutine;
    getcontext(&context);
    context.uc_stack.ss_sp = tamis_stack_base(stack);
    context.uc_stack.ss_size = tamis_stack_size(stack);
    makecontext(&context, hold_and_park, 0);
    tamis_stack_switch(stack, swap, &main_context, &context);
}

static void measure(size_t count)
{
    GC_INIT();
    size_t before = process_bytes("VmRSS:");
    double began = now_ns();
    for (size_t i = 0; i < count; i++)
        add_coroutine();
    double start_us = (now_ns() - began) / 1e3 / (double)count;
    double pause = median_pause_ms(PAUSES, 0);
    printf("| %zu | %.1f | %.1f | %.2f |\n", count, start_us,
           (double)(process_bytes("VmRSS:") - before) / 1024 / (double)count, pause);
}

int main(void)
{
    puts("| Parked coroutines | us to start each | KiB each | Pause, ms |\n|--:|--:|--:|--:|");
    in_new_process(measure, 10000);
    in_new_process(measure, 100000);
    return 0;
}
