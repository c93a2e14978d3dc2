// A stop cannot finish until some thread has had the loader's lock, which a collection holds. The
// collection must make way for it, and still take place.
// module: plain_slots.c
// needs: glibc kernel
#define GC_NO_THREAD_REDIRECTS
#include "case.h"

#include <gc/gc_mark.h>
#include <link.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/syscall.h>

static const char *module;
static sem_t begun, all_over;
static atomic_int starts, ready;

// The collection has the lock by now. This leaves the others time to get stuck.
static void on_start(void)
{
    if (starts++ > 0)
        return;
    sem_post(&begun);
    usleep(50 * 1000);
    sem_post(&begun);
    usleep(50 * 1000);
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static int look_no_further(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info;
    (void)size;
    return !unused;
}

// As an unwinder does in a profiler's handler.
static void *list_modules_deafly(void *unused)
{
    uint64_t mask = UINT64_MAX;
    ready++;
    await(&begun);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &mask, sizeof mask);
    dl_iterate_phdr(look_no_further, NULL);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return unused;
}

static void *do_nothing(void *unused)
{
    return unused;
}

// The first to be let go loads a module. The second then cannot finish starting a thread.
static void *load_or_start(void *unused)
{
    static atomic_int turn;
    ready++;
    await(&begun);
    if (turn++ == 0)
        CHECK(dlopen(module, RTLD_NOW), "%s", dlerror());
    else
        join(start(do_nothing, 0));
    return unused;
}

static void *wait_to_the_end(void *unused)
{
    ready++;
    await(&all_over);
    return unused;
}

static void *block(void *unused)
{
    return GC_do_blocking(wait_to_the_end, unused);
}

static void collect_beside(void *(*run)(void *), const char *who)
{
    starts = ready = 0;
    pthread_t threads[] = {start(run, 0), start(run, 0), start(block, 0)};
    while (ready < 3)
        usleep(100);
    slot stack[HELD];
    struct batch *b = hold("the collecting thread's stack", stack, HELD);
    GC_word before = GC_get_gc_no();
    GC_set_start_callback(on_start);
    GC_gcollect();
    GC_set_start_callback(NULL);
    CHECK(GC_get_gc_no() > before, "there was no collection beside %s", who);
    check_held(b, stack);
    sem_post(&all_over);
    for (int i = 0; i < 3; i++)
        join(threads[i]);
}

int main(int count, char **arguments)
{
    CHECK(count == 2, "no module was given");
    module = arguments[1];
    GC_INIT();
    sem_init(&begun, 0, 0);
    sem_init(&all_over, 0, 0);
    // libc lists a thread before it takes the loader's lock only if it reuses a stack.
    pthread_t earlier[4];
    for (int i = 0; i < 4; i++)
        earlier[i] = start(do_nothing, 0);
    for (int i = 0; i < 4; i++)
        join(earlier[i]);
    collect_beside(load_or_start, "a thread that waits to start another");
    collect_beside(list_modules_deafly, "a thread that blocks every signal");
    return pass();
}
