// What tamis_stack_switch adds to swapcontext.
#include "scaling.h"

#include <tamis.h>

#include <stdbool.h>
#include <ucontext.h>

enum { ROUNDS = 101, TRIPS = 5000 };

static ucontext_t main_context;
static ucontext_t context;
static bool notifying;

static void swap(void *from, void *to)
{
    swapcontext(from, to);
}

static inline void go(tamis_stack *stack, ucontext_t *from, ucontext_t *to)
{
    if (notifying)
        tamis_stack_switch(stack, swap, from, to);
    else
        swapcontext(from, to);
}

static void bounce(void)
{
    for (;;)
        go(NULL, &context, &main_context);
}

static double ns_per_switch(tamis_stack *stack, bool notify)
{
    notifying = notify;
    double began = now_ns();
    for (int trip = 0; trip < TRIPS; trip++)
        go(stack, &main_context, &context);
    return (now_ns() - began) / (2 * TRIPS);
}

int main(void)
{
    tamis_stack *stack = tamis_stack_new(0, NULL);
    CHECK(stack, "out of memory");
    getcontext(&context);
    context.uc_stack.ss_sp = tamis_stack_base(stack);
    context.uc_stack.ss_size = tamis_stack_size(stack);
    makecontext(&context, bounce, 0);

    double plain[ROUNDS];
    double added[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        plain[round] = ns_per_switch(stack, false);
        added[round] = ns_per_switch(stack, true) - plain[round];
    }
    double base = median(plain, ROUNDS);
    double extra = median(added, ROUNDS);
    printf("swapcontext takes %.1f ns, and the notification adds %.1f ns (%.1f%%)\n", base, extra,
           100 * extra / base);
    return 0;
}
