// Stacks from malloc hold objects, running or parked, and their guard pages are not read.
// cc: gcc -fno-builtin -Wl,--no-as-needed,--undefined=malloc -ltamis-malloc
// needs: makecontext
#include "blocks.h"

#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 512 * 1024, INSTALL_GUARD = 102 }; // From Linux 6.13, and needs no mapping.

static ucontext_t outer, inner;

static char *guarded_stack(bool by_advice)
{
    size_t page = (size_t)getpagesize();
    char *stack = must(aligned_alloc(page, STACK_BYTES));
    if (!by_advice || madvise(stack, page, INSTALL_GUARD) != 0)
        CHECK(mprotect(stack, page, PROT_NONE) == 0, "mprotect failed");
    return stack;
}

static void run_coroutine(void)
{
    slot slots[HELD];
    struct batch *batch = hold("a coroutine's stack", slots, HELD);
    collect();
    swapcontext(&inner, &outer);
    check_held(batch, slots);
}

static void *run_thread(void *unused)
{
    slot slots[HELD];
    struct batch *batch = hold("a thread's stack", slots, HELD);
    collect_in_turn(1, 2);
    check_held(batch, slots);
    return unused;
}

static void check_stacks(bool by_advice)
{
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = guarded_stack(by_advice), .ss_size = STACK_BYTES};
    inner.uc_link = &outer;
    makecontext(&inner, run_coroutine, 0);
    swapcontext(&outer, &inner);
    collect();
    swapcontext(&outer, &inner);

    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, guarded_stack(by_advice), STACK_BYTES);
    CHECK(pthread_create(&thread, &attributes, run_thread, NULL) == 0, "pthread_create failed");
    collect_in_turn(0, 2);
    join(thread);
}

int main(void)
{
    GC_INIT();
    expect_threads(2);
    check_stacks(false);
    check_stacks(true);

    size_t page = (size_t)getpagesize();
    slot *table = must(aligned_alloc(page, page));
    struct batch *batch = hold("a read-only block", table, HELD);
    CHECK(mprotect((void *)table, page, PROT_READ) == 0, "mprotect failed");
    collect();
    check_held(batch, table);
    return pass();
}
