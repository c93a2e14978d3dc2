// A handler jumps out of a sleep that collections have passed over, and is then removed. The thread
// must be seen to have left, whether it goes on or exits, though no handler is there any more.
#include "waits.h"

#include <setjmp.h>

enum { THREADS = 24 };

static _Thread_local sigjmp_buf escape;
static atomic_int started;

static void jump_out(int number)
{
    (void)number;
    siglongjmp(escape, 1);
}

// Its frame leaves the place where the thread slept untouched, but for the far end.
OUTLINE void hold_far_below(void)
{
    slot stack[2048];
    struct batch *b = hold("a thread that has jumped out of its sleep", stack, HELD);
    meet();
    meet();
    check_held(b, stack);
}

static void *sleep_then_work(void *index)
{
    if (!sigsetjmp(escape, 1)) {
        started++;
        for (;;)
            in_poll(FOREVER_MS);
    }
    if ((intptr_t)index % 2)
        hold_far_below();
    return NULL;
}

int main(void)
{
    GC_INIT();
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++)
        threads[i] = start(sleep_then_work, i);
    while (started < THREADS)
        usleep(1000);
    expect_threads(2);
    for (int i = 0; i < THREADS; i++) {
        collect();
        collect();
        GC_disable(); // No stop sees the handler.
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = jump_out}, NULL);
        pthread_kill(threads[i], SIGUSR1);
        if (i % 2)
            meet();
        else
            join(threads[i]);
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        GC_enable();
        collect();
        if (i % 2) {
            meet();
            join(threads[i]);
        }
    }
    return pass();
}
