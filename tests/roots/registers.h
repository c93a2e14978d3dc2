// Pointers that a running thread has nowhere but in its registers. Each processor's file supplies
// spin_holding, which reveals PLACES hidden pointers into as many places, sets *ready, and spins
// until *done.
#pragma once

#include "scenes.h"

#include <criterion/criterion.h>

static atomic_bool ready;

static void spin_holding(const GC_hidden_pointer *hidden);

static void *spin(void *hidden)
{
    spin_holding(hidden);
    return NULL;
}

static void check_registers_are_roots(size_t places)
{
    slot stack[HELD];
    struct batch *b = hold("a register", stack, places);
    pthread_t thread = start(spin, (intptr_t)b->link);
    while (!ready)
        sleep_ms(1);
    drop(stack, places);
    collect();
    cr_assert_eq(batch_dead(b), 0, "%zu objects in registers were collected", batch_dead(b));
    finish(thread);
    collect();
    cr_assert_gt(batch_dead(b), places / 2, "a dead thread's registers kept objects alive");
}
