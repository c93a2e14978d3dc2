// Many idle threads beside frequent collections. They wait inside the stop signal's handler, which
// the program must be unable to tell.
#include "scenes.h"
#include "tests/support/system.h"

#include <criterion/criterion.h>

#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

TestSuite(idle, .timeout = 60);

enum { THREADS = 64 };

static pthread_t threads[THREADS];
static sem_t permits;

static void start_idle(void *(*run)(void *))
{
    sem_init(&permits, 0, 0);
    expect_threads(THREADS + 1);
    for (intptr_t i = 0; i < THREADS; i++)
        threads[i] = start(run, i);
    meet();
    sleep_ms(10);
    for (int i = 0; i < 5; i++)
        collect_for_sure();
}

static void release_idle(void)
{
    for (int i = 0; i < THREADS; i++)
        sem_post(&permits);
    for (int i = 0; i < THREADS; i++)
        join(threads[i]);
}

static pthread_key_t keys[40];
static _Thread_local slot local[3];

static void *hold_and_wait(void *number)
{
    // Some have more key values than are worth picking out.
    size_t key_count = (intptr_t)number % 2 ? 40 : 2;
    struct batch *in_keys = batch_new("an idle thread's keys", key_count);
    for (size_t i = 0; i < key_count; i++)
        pthread_setspecific(keys[i], batch_object(in_keys, i));
    slot stack[3];
    struct batch *in_stack = hold("an idle thread's stack", stack, 3);
    struct batch *in_tls = hold("an idle thread's TLS", local, 3);
    struct batch *in_register = batch_new("an idle thread's register", 1);
    void *object = batch_object(in_register, 0);
    scrub();
    meet();
    CHECK(sem_wait(&permits) == 0, "sem_wait: %s", strerror(errno));
    check_object(in_register, 0, object);
    check_held(in_stack, stack);
    check_held(in_tls, local);
    for (size_t i = 0; i < key_count; i++)
        check_object(in_keys, i, pthread_getspecific(keys[i]));
    return NULL;
}

Test(idle, keep_their_roots)
{
    for (size_t i = 0; i < 40; i++)
        pthread_key_create(&keys[i], NULL);
    start_idle(hold_and_wait);
    collect();
    control();
    release_idle();
}

static slot *volatile mailboxes[THREADS];

static void *offer_stack(void *number)
{
    slot mailbox[1] = {0};
    mailboxes[(intptr_t)number] = mailbox;
    meet();
    sem_wait(&permits);
    return mailbox[0];
}

Test(idle, keep_what_others_store_in_their_stacks)
{
    start_idle(offer_stack);
    struct batch *b = batch_new("an idle thread's stack", THREADS);
    for (size_t i = 0; i < THREADS; i++)
        *mailboxes[i] = batch_object(b, i);
    collect();
    for (size_t i = 0; i < THREADS; i++) {
        check_object(b, i, *mailboxes[i]);
        *mailboxes[i] = NULL;
    }
    check_reclaimed(b);
    release_idle();
}

static atomic_int waiter_ids[THREADS];

static void *wait_once(void *number)
{
    meet();
    waiter_ids[(intptr_t)number] = (int)syscall(SYS_gettid);
    return (void *)(intptr_t)(sem_wait(&permits) == 0 ? 0 : errno);
}

static long context_switches(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

Test(idle, are_not_woken_by_each_collection)
{
    enum { COLLECTIONS = 500 };
    start_idle(wait_once);
    long before = context_switches();
    for (int i = 0; i < COLLECTIONS; i++)
        GC_gcollect();
    cr_assert_lt(context_switches() - before, COLLECTIONS * THREADS / 20);
    release_idle();
}

static void ignore(int number)
{
    (void)number;
}

static void *take_signals(void *unused)
{
    while (!finished)
        usleep(10000);
    return unused;
}

Test(idle, are_not_woken_by_collections_for_the_sake_of_one_that_takes_signals)
{
    enum { COLLECTIONS = 1000 };
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
    pthread_t taker = start(take_signals, 0);
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    start_idle(wait_once);
    ualarm(2000, 2000);
    long before = context_switches();
    for (int i = 0; i < COLLECTIONS; i++)
        GC_gcollect();
    ualarm(0, 0);
    cr_assert_lt(context_switches() - before, COLLECTIONS * THREADS / 4);
    release_idle();
    finish(taker);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turns[THREADS];
static intptr_t turn;

static void *take_turns(void *number)
{
    intptr_t self = (intptr_t)number;
    pthread_cond_init(&turns[self], NULL);
    meet();
    pthread_mutex_lock(&mutex);
    for (int round = 0; round < 10; round++) {
        slot stack[2];
        struct batch *b = hold("a thread that waits its turn", stack, 2);
        while (turn % THREADS != self)
            pthread_cond_wait(&turns[self], &mutex);
        check_held(b, stack);
        pthread_cond_signal(&turns[++turn % THREADS]);
    }
    pthread_mutex_unlock(&mutex);
    return NULL;
}

Test(idle, lose_no_wake_up)
{
    pthread_t collector = start(collect_until_finished, 0);
    start_idle(take_turns);
    release_idle();
    finish(collector);
    cr_assert_eq(turn, 10 * THREADS);
}

static atomic_int handled;

static void count_signal(int number)
{
    (void)number;
    handled++;
}

Test(idle, get_signals_and_cancellation_while_collections_go_on)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = count_signal, .sa_flags = SA_RESTART},
              NULL);
    start_idle(wait_once);
    // A signal that came before the wait would not end it.
    while (!waiter_ids[0] || !is_asleep_in(waiter_ids[0], SYS_futex))
        sleep_ms(1);
    collect_for_sure();
    pthread_t collector = start(collect_until_finished, 0);
    pthread_kill(threads[0], SIGUSR1);
    pthread_kill(threads[1], SIGUSR2);
    pthread_cancel(threads[2]);
    cr_assert_eq((intptr_t)join(threads[0]), EINTR);
    cr_assert_eq(join(threads[2]), PTHREAD_CANCELED);
    while (handled < 2)
        sleep_ms(1);
    cr_assert_eq(setgid(getgid()), 0);
    for (int i = 0; i < THREADS; i++)
        sem_post(&permits);
    for (int i = 1; i < THREADS; i++)
        cr_assert(i == 2 || join(threads[i]) == NULL, "thread %d was interrupted", i);
    finish(collector);
}
