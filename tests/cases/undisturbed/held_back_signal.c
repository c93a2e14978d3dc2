// A pause holds back a signal for an idle thread. Its frame would hide that of an earlier handler,
// so marking begins again if some thread could have installed one meanwhile, and not otherwise.
// This uses no callback, since that alone would be reason enough.
// cc: gcc -rdynamic
// needs: dlopen kernel
#include "waits.h"

#include "../../support/system_calls.h"

#include <tamis.h>

#if defined __GLIBC__ && __GLIBC_MINOR__ < 34
enum { CAN_OPT_OUT = false };
#else
enum { CAN_OPT_OUT = true };
#endif

static atomic_int ids[2];
static pthread_t sleeper;
static _Thread_local bool should_signal;
static _Thread_local int root_scans;

// The collecting thread asks for its alternate stack each time that it reads the roots.
static int error_for_call(long number, long arguments[6])
{
    if (number != SYS_sigaltstack || arguments[0])
        return 0;
    root_scans++;
    if (should_signal) {
        should_signal = false;
        pthread_kill(sleeper, SIGUSR1);
        while (!is_asleep_in(ids[0], SYS_futex))
            usleep(1000);
    }
    return 0;
}

static void ignore(int number)
{
    (void)number;
}

static void *idle(void *opts_out)
{
    if (opts_out)
        tamis_thread_opt_out();
    ids[opts_out != NULL] = (int)syscall(SYS_gettid);
    for (;;)
        in_ppoll_with_mask(FOREVER_MS);
    return NULL;
}

static void await_sleep(size_t which)
{
    while (!ids[which] || !is_asleep_in(ids[which], SYS_ppoll))
        usleep(1000);
}

static int root_scans_with_signal(void)
{
    await_sleep(0);
    GC_gcollect();
    await_sleep(0);
    root_scans = 0;
    should_signal = true;
    GC_gcollect();
    CHECK(!should_signal, "no signal was sent");
    return root_scans;
}

int main(void)
{
    GC_INIT();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL);
    sleeper = start(idle, false);
    int alone = root_scans_with_signal();
    if (CAN_OPT_OUT) {
        start(idle, true);
        await_sleep(1);
        CHECK(root_scans_with_signal() > alone,
              "a thread that is never stopped made no difference to whether marking began again");
    }
    return pass();
}
