// A timed wait ends with its own result, and not early, however often the world is stopped. If each
// stop started it afresh, the long ones would never end. The short ones meet stops at every stage.
// needs: kernel
#include "waits.h"

static void *wait_often(void *index)
{
    const struct timed_wait *call = &timed_waits[(intptr_t)index];
    for (int round = 0, early = 0; round < 200; round++) {
        long ms = round == 0 ? 200 : 1;
        double began = now_ms();
        int error = call->wait(ms);
        double taken = now_ms() - began;
        if (MAY_END_EARLY && error == EINTR && early++ < 190)
            continue;
        CHECK(error == call->at_deadline, "%s: %s", call->name, strerror(error));
        // A socket's timeout is counted in ticks.
        CHECK(taken >= (double)ms - (call->wait == in_socket ? 10 : 0.1), "%s took %.2f of %ld ms",
              call->name, taken, ms);
    }
    return NULL;
}

// These two may fail with EINTR, but a caller that starts again from the top must not starve.
static void *retry_naively(void *unused)
{
    int poller = epoll_create1(0);
    struct epoll_event event;
    double began = now_ms();
    int error;
    while ((error = outcome(epoll_wait(poller, &event, 1, 100))) == EINTR)
        began = now_ms();
    CHECK(error == 0 && now_ms() - began > 50, "epoll_wait: %s", strerror(error));

    sigset_t none;
    sigemptyset(&none);
    struct timespec length = span(100);
    while ((error = outcome(sigtimedwait(&none, NULL, &length))) == EINTR)
        continue;
    CHECK(error == EAGAIN, "sigtimedwait: %s", strerror(error));
    return unused;
}

int main(void)
{
    GC_INIT();
    for (intptr_t wakes_all = 0; wakes_all < 2; wakes_all++) {
        finished = false;
        pthread_t stopper = start(keep_stopping, wakes_all);
        pthread_t threads[TIMED_WAITS];
        for (intptr_t i = 0; i < TIMED_WAITS; i++)
            threads[i] = start(wait_often, i);
        for (size_t i = 0; i < TIMED_WAITS; i++)
            join(threads[i]);
        retry_naively(NULL);
        finished = true;
        join(stopper);
    }
    return pass();
}
