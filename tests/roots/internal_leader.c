// One of the collector's own threads may lead a stop of all the program's.
#include "roots/roots.h"
#include "roots/threads/lifetime.h"
#include "scenes.h"

#include "gc/os/lock.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>

#include <semaphore.h>
#include <signal.h>

TestSuite(internal_leader, .timeout = 60);

enum { MAIN, BUSY, IDLE, LEADER, PLACES, STOPS = 200 };

// Where each thread keeps a local variable.
static _Atomic uintptr_t places[PLACES];
static int sightings[PLACES];
static atomic_long ticks;
static sem_t done;

static void look(const struct tam_root *root, void *unused)
{
    (void)unused;
    for (int i = 0; i < PLACES; i++)
        sightings[i] +=
            root->sort == TAM_ROOT_STACK &&
            places[i] - (uintptr_t)(root->copied_from ? root->copied_from : root->begin) <
                (uintptr_t)root->end - (uintptr_t)root->begin;
}

static void stop_and_look(void *unused)
{
    TAM_LOCK_SCOPE();
    CHECK(tam_world_stop(false), "the stop failed");
    long before = ticks;
    CHECK(tam_roots_visit(look, unused), "the visit failed");
    usleep(100);
    CHECK(ticks == before, "a thread ran during the stop");
    tam_world_resume();
}

static void lead(void *unused)
{
    char local;
    places[LEADER] = (uintptr_t)&local;
    for (int i = 0; i < STOPS; i++)
        tam_roots_enter(stop_and_look, unused);
    finished = true;
    sem_post(&done);
    sem_post(&done);
}

static void *stay(void *place)
{
    char local;
    places[(intptr_t)place] = (uintptr_t)&local;
    meet();
    if ((intptr_t)place == MAIN)
        CHECK(tam_thread_start_internal(lead, NULL), "cannot start the leader");
    while ((intptr_t)place == BUSY && !finished)
        if (++ticks % 100000 == 0)
            GC_gcollect();
    CHECK((intptr_t)place == BUSY || sem_wait(&done) == 0, "sem_wait: %s", strerror(errno));
    return NULL;
}

Test(internal_leader, sees_every_stack_but_its_own)
{
    GC_INIT();
    sem_init(&done, 0, 0);
    expect_threads(3);
    pthread_t busy = start(stay, BUSY);
    pthread_t idle = start(stay, IDLE);
    stay((void *)MAIN);
    join(busy);
    join(idle);
    for (int i = 0; i < LEADER; i++)
        cr_assert_eq(sightings[i], STOPS, "thread %d was seen in %d stops", i, sightings[i]);
    cr_assert_eq(sightings[LEADER], 0);
}

static pid_t (*make_child)(void);

static void fork_during_fragile_work(void)
{
    GC_INIT();
    tam_work_is_fragile = true;
    pid_t child = make_child();
    if (child == 0) {
        control();
        _exit(0);
    }
    int status = -1;
    CHECK(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child, "waitpid: %s", strerror(errno));
    _exit(WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

// As happens only in a program with several threads.
Test(internal_leader, leaves_no_child_waiting_for_it)
{
    make_child = fork;
    cr_assert_eq(run_function(fork_during_fragile_work).status, 0);
    make_child = _Fork;
    struct outcome got = run_function(fork_during_fragile_work);
    cr_assert(got.status == SIGABRT && strstr(got.err, "_Fork"), "%d: %s", got.status, got.err);
}
