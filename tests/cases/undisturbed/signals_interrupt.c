// Beside constant stops, the program's own signals and cancellation end a wait as they always do,
// and its handlers run on the stack that they would have had.
// needs: kernel
#include "waits.h"

#include <setjmp.h>

enum { ALTSTACK_BYTES = 32 * 1024, ROUNDS = 6 };

static int never_written[2];
static sem_t never_posted;

static int in_read(long ms)
{
    char byte;
    (void)ms;
    return outcome(read(never_written[0], &byte, 1));
}

static int in_sem_wait(long ms)
{
    (void)ms;
    return outcome(sem_wait(&never_posted));
}

static int in_sigsuspend(long ms)
{
    sigset_t none;
    sigemptyset(&none);
    (void)ms;
    return outcome(sigsuspend(&none));
}

static const struct timed_wait endless_waits[] = {{"read", in_read, 0},
                                                  {"sem_wait", in_sem_wait, 0},
                                                  {"sigsuspend with its mask", in_sigsuspend, 0}};

static const struct timed_wait *call;
static atomic_int waiter_id, handled, cleaned_up;
static char *altstack;
static sigjmp_buf escape;

static bool is_on_altstack(void)
{
    return altstack && (size_t)((char *)__builtin_frame_address(0) - altstack) < ALTSTACK_BYTES;
}

static void on_plain_signal(int number)
{
    CHECK(!is_on_altstack(), "%s: a plain handler ran on the alternate stack", call->name);
    handled++;
    if (number == SIGHUP)
        siglongjmp(escape, 1);
}

static void on_altstack_signal(int number)
{
    (void)number;
    CHECK(!altstack || is_on_altstack(), "%s: a handler missed the alternate stack", call->name);
    handled++;
}

static void clean_up(void *unused)
{
    (void)unused;
    cleaned_up = 1;
}

static void *wait_for_signals(void *unused)
{
    if (altstack)
        sigaltstack(&(stack_t){.ss_sp = altstack, .ss_size = ALTSTACK_BYTES}, NULL);
    slot stack[HELD];
    struct batch *b = hold("a waiting thread's stack", stack, HELD);
    pthread_cleanup_push(clean_up, NULL);
    for (volatile int round = 0; round <= ROUNDS; round++) {
        if (sigsetjmp(escape, 1))
            continue;
        check_held(b, stack);
        waiter_id = (int)syscall(SYS_gettid);
        int error;
        do
            error = call->wait(FOREVER_MS);
        while ((MAY_END_EARLY || strstr(call->name, "mask")) && handled == round);
        CHECK(error == EINTR && handled == round + 1, "%s: %s after %d signals, in round %d",
              call->name, strerror(error), handled, round);
    }
    pthread_cleanup_pop(0);
    return unused;
}

// Sleeping while the lock keeps stops away, the thread is in its call and not merely parked.
static void *is_asleep(void *path)
{
    int sightings = 0;
    for (int look = 0; look < 3; look++) {
        char text[256] = "";
        FILE *file = fopen(path, "r");
        CHECK(file && fgets(text, sizeof text, file), "%s: %s", (char *)path, strerror(errno));
        (void)fclose(file);
        sightings += strstr(text, ") S") != NULL;
        usleep(100);
    }
    return sightings == 3 ? path : NULL;
}

// A signal that came before the call began would not end it. One that meets the first stop after
// that may count as having come before.
static void await_sleep(void)
{
    while (!waiter_id)
        usleep(100);
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/stat", waiter_id);
    for (int pass = 0; pass < 2; pass++) {
        while (!GC_call_with_alloc_lock(is_asleep, path))
            usleep(100);
        for (GC_word before = GC_get_gc_no(); pass == 0 && GC_get_gc_no() == before;)
            usleep(100);
    }
    waiter_id = 0;
    static unsigned turn;
    usleep(turn++ % 7 * 300);
}

static void interrupt(const struct timed_wait *waiting_call)
{
    static const int signals[] = {SIGUSR1, SIGUSR2, SIGHUP};
    call = waiting_call;
    handled = cleaned_up = 0;
    pthread_t thread = start(wait_for_signals, 0);
    for (int round = 0; round < ROUNDS; round++) {
        await_sleep();
        // A jump out of a semaphore's wait would leave libc's own clean-up handler behind.
        pthread_kill(thread, signals[round % (strstr(call->name, "sem_") ? 2 : 3)]);
    }
    await_sleep();
    // syscall() is no cancellation point.
    if (strstr(call->name, "raw")) {
        pthread_kill(thread, SIGUSR1);
        join(thread);
    } else {
        pthread_cancel(thread);
        CHECK(join(thread) == PTHREAD_CANCELED && cleaned_up, "%s was not cancelled", call->name);
    }
}

int main(void)
{
    GC_INIT();
    CHECK(pipe(never_written) == 0 && sem_init(&never_posted, 0, 0) == 0, "set-up failed");
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_plain_signal}, NULL);
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = on_plain_signal}, NULL);
    sigaction(SIGUSR2,
              &(struct sigaction){.sa_handler = on_altstack_signal, .sa_flags = SA_ONSTACK}, NULL);
    for (intptr_t variant = 0; variant < 4; variant++) {
        altstack = variant / 2 ? malloc(ALTSTACK_BYTES) : NULL;
        finished = false;
        pthread_t stopper = start(keep_stopping, variant % 2);
        for (size_t i = 0; i < TIMED_WAITS; i++)
            interrupt(&timed_waits[i]);
        for (size_t i = 0; i < sizeof endless_waits / sizeof *endless_waits; i++)
            interrupt(&endless_waits[i]);
        finished = true;
        join(stopper);
    }
    return pass();
}
