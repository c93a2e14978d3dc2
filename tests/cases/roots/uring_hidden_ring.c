// Pointers that io_uring reads into a registered buffer keep their objects alive, even if the ring
// has no mapping and lies behind many descriptors, or has no descriptor at all. That is so with
// privileges and without, under a filter, and whichever threads use the ring, however briefly they
// live.
// needs: fork kernel
#define GC_NO_THREAD_REDIRECTS
#include "case.h"
#include "sandbox.h"

#include "../support/ring.h"

#include <semaphore.h>
#include <sys/wait.h>

enum { BYTES = 64 * 1024, DESCRIPTORS = 900, ROUNDS = 3, SETTLING_COLLECTIONS = 5, NOBODY = 65534 };

struct scene {
    enum ring_sort sort;
    enum {
        COLLECTING_THREAD,
        OTHER_THREAD,
        THREAD_THAT_IS_GONE,
        BRIEF_THREADS,
        THREADS_THAT_HAVE_WAITED
    } maker;
    bool drops_privileges;
    bool has_filter;
};

static struct scene scene;
static struct ring ring;
static slot *buffer, ballast;
static struct batch *sent;

OUTLINE void await_collection(void)
{
    scrub();
    for (GC_word number = GC_get_gc_no(); GC_get_gc_no() == number;)
        churn();
}

static void *set_up_ring(void *unused)
{
    // Where such a ring is not allowed, there is nothing to lose.
    if (!ring_open_hidden(&ring, scene.sort))
        _exit(0);
    ring_register(&ring, (void *)buffer, BYTES);
    return unused;
}

static void *copy_batch(void *slots)
{
    ring_copy(&ring, (void *)buffer, slots, HELD * sizeof(slot));
    return NULL;
}

OUTLINE void send_batch(void)
{
    slot stack[HELD];
    sent = hold("the buffer of a hidden ring", stack, HELD);
    copy_batch((void *)stack);
    drop(stack, HELD);
    if (scene.maker == THREAD_THAT_IS_GONE)
        close(ring.fd);
}

// A thread that uses the ring once and ends, with no stop in between.
struct errand {
    void *(*task)(void *);
    void *argument;
    sem_t go;
    pthread_t thread;
};

static void *wait_then_do(void *data)
{
    struct errand *errand = data;
    sem_wait(&errand->go);
    return errand->task(errand->argument);
}

static void prepare(struct errand *errand)
{
    sem_init(&errand->go, 0, 0);
    if (scene.maker == THREADS_THAT_HAVE_WAITED)
        errand->thread = start(wait_then_do, (intptr_t)errand);
}

static void run(struct errand *errand, void *argument)
{
    errand->argument = argument;
    sem_post(&errand->go);
    join(scene.maker == BRIEF_THREADS ? start(wait_then_do, (intptr_t)errand) : errand->thread);
}

static void play_with_errands(void)
{
    struct errand setting_up = {.task = set_up_ring};
    struct errand copying = {.task = copy_batch};
    prepare(&setting_up);
    prepare(&copying);
    for (int i = 0; i < SETTLING_COLLECTIONS; i++)
        await_collection();
    run(&setting_up, NULL);
    await_collection();
    await_collection();
    slot stack[HELD];
    sent = hold("the buffer of a ring that no live thread has used", stack, HELD);
    run(&copying, (void *)stack);
    drop(stack, HELD);
    await_collection();
    check_held(sent, buffer);
}

static void *use_ring_in_turn(void *unused)
{
    set_up_ring(NULL);
    for (int round = 0; round < ROUNDS; round++) {
        meet();
        meet();
        send_batch();
        scrub();
    }
    meet();
    return unused;
}

static void play_in_rounds(void)
{
    if (scene.maker == OTHER_THREAD) {
        start(use_ring_in_turn, 0);
        meet();
    } else if (scene.maker == THREAD_THAT_IS_GONE) {
        join(start(set_up_ring, 0));
    } else {
        set_up_ring(NULL);
    }
    for (int round = 0; round < (scene.maker == THREAD_THAT_IS_GONE ? 1 : ROUNDS); round++) {
        await_collection();
        await_collection();
        if (scene.maker == OTHER_THREAD) {
            meet();
            meet();
        } else {
            send_batch();
        }
        await_collection();
        check_held(sent, buffer);
    }
}

static void play(void)
{
    CHECK(!scene.drops_privileges || getuid() != 0 || setuid(NOBODY) == 0, "setuid failed");
    if (scene.drops_privileges)
        prctl(PR_SET_DUMPABLE, 1); // Or the page map could not be opened.
    if (scene.has_filter)
        forbid(SYS_acct, SECCOMP_RET_KILL_PROCESS);
    for (int i = 0; i < DESCRIPTORS; i++)
        CHECK(dup(STDERR_FILENO) >= 0, "dup: %s", strerror(errno));
    for (int i = 0; i < 1000000; i++) { // Enough old objects for young collections to pay.
        slot *node = GC_MALLOC(24);
        *node = ballast;
        ballast = (void *)node;
    }
    buffer = GC_MALLOC(BYTES);
    expect_threads(2);
    if (scene.maker >= BRIEF_THREADS)
        play_with_errands();
    else
        play_in_rounds();
    drop(buffer, HELD);
    check_reclaimed(sent);
}

int main(void)
{
    static const struct scene scenes[] = {
        {.sort = RING_WITHOUT_MAPPING, .maker = COLLECTING_THREAD},
        {.sort = RING_WITHOUT_MAPPING, .maker = COLLECTING_THREAD, .drops_privileges = true},
        {.sort = RING_WITHOUT_MAPPING, .maker = COLLECTING_THREAD, .has_filter = true},
        {.sort = RING_WITHOUT_MAPPING, .maker = OTHER_THREAD},
        {.sort = RING_WITHOUT_MAPPING, .maker = THREAD_THAT_IS_GONE},
        {.sort = RING_WITHOUT_MAPPING, .maker = BRIEF_THREADS},
        {.sort = RING_WITHOUT_MAPPING, .maker = THREADS_THAT_HAVE_WAITED},
        {.sort = RING_WITHOUT_DESCRIPTOR, .maker = COLLECTING_THREAD},
        {.sort = RING_WITHOUT_DESCRIPTOR, .maker = COLLECTING_THREAD, .drops_privileges = true},
        {.sort = RING_WITHOUT_DESCRIPTOR, .maker = OTHER_THREAD},
    };
    setenv("TAMIS_YOUNG", "always", 1);
    GC_INIT();
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        scene = scenes[i];
        pid_t child = fork();
        if (child == 0) {
            play();
            _exit(0);
        }
        int status = -1;
        CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0,
              "scene %zu ended with status %#x", i, status);
    }
    return pass();
}
