// Threads that collections have passed over end, and their stacks are unmapped, at any moment of a
// stop. One sort is woken, one is cancelled, and one jumps out through a handler that is then gone.
// The last jumps when the stop already holds it.
// needs: kernel
#include "waits.h"

#include <setjmp.h>
#include <sys/mman.h>

enum { STACK_BYTES = 256 * 1024, ROUNDS = 150, MANY_BYSTANDERS = 20 };
enum ending { JUMPS, IS_WOKEN, IS_CANCELLED, JUMPS_WHILE_HELD, ENDINGS };

static sem_t started, woken, all_over;
static sigjmp_buf escape;

static void jump_out(int number)
{
    (void)number;
    siglongjmp(escape, 1);
}

static void *stand_by(void *unused)
{
    slot stack[HELD];
    struct batch *b = hold("an idle thread's stack", stack, HELD);
    sem_post(&started);
    while (sem_wait(&all_over) != 0)
        continue;
    check_held(b, stack);
    return unused;
}

static void *wait_for_end(void *ending)
{
    if (sigsetjmp(escape, 1))
        return NULL;
    sem_post(&started);
    if ((intptr_t)ending == IS_WOKEN)
        sem_wait(&woken);
    else
        while (true)
            in_poll(FOREVER_MS);
    return NULL;
}

static void make_jump(pthread_t thread)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = jump_out}, NULL);
    pthread_kill(thread, SIGUSR1);
    join(thread);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

struct victim {
    pthread_t thread;
    char *stack;
};

// A stop signals a thread that is new to it only after it has held the idle ones.
static void *make_jump_in_stop(void *argument)
{
    const struct victim *victim = argument;
    uint64_t mask = UINT64_MAX;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &mask, sizeof mask);
    for (uint64_t pending = 0; !pending; usleep(20))
        syscall(SYS_rt_sigpending, &pending, sizeof pending);
    make_jump(victim->thread);
    munmap(victim->stack, STACK_BYTES);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return NULL;
}

static void start_and_end_one(enum ending ending, int round)
{
    char *stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, STACK_BYTES);
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes, wait_for_end, (void *)(intptr_t)ending) == 0,
          "no thread");
    sem_wait(&started);
    for (GC_word before = GC_get_gc_no(); GC_get_gc_no() < before + 3;)
        usleep(200);
    usleep(round % 16 * 20);
    if (ending == JUMPS_WHILE_HELD) {
        join(start(make_jump_in_stop, (intptr_t) & (struct victim){thread, stack}));
        return;
    }
    if (ending == JUMPS) {
        GC_disable(); // No stop sees the handler.
        make_jump(thread);
    } else {
        CHECK((ending == IS_WOKEN ? sem_post(&woken) : pthread_cancel(thread)) == 0, "no effect");
        join(thread);
    }
    munmap(stack, STACK_BYTES);
    if (ending == JUMPS)
        GC_enable();
    for (GC_word before = GC_get_gc_no(); GC_get_gc_no() == before;)
        usleep(200);
}

int main(void)
{
    GC_INIT();
    sem_init(&started, 0, 0);
    sem_init(&woken, 0, 0);
    sem_init(&all_over, 0, 0);
    pthread_t stopper = start(keep_stopping, false);
    for (enum ending ending = 0; ending < ENDINGS; ending++) {
        pthread_t bystanders[MANY_BYSTANDERS];
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; round == ROUNDS / 2 && i < MANY_BYSTANDERS; i++) {
                bystanders[i] = start(stand_by, 0);
                sem_wait(&started);
            }
            start_and_end_one(ending, round);
        }
        for (int i = 0; i < MANY_BYSTANDERS; i++)
            sem_post(&all_over);
        for (int i = 0; i < MANY_BYSTANDERS; i++)
            join(bystanders[i]);
    }
    finished = true;
    join(stopper);
    return pass();
}
