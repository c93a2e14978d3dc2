// Pause and memory with many idle threads, each of which holds one object.
#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include "scaling.h"

#include <pthread.h>
#include <signal.h>

enum { STACK_BYTES = 256 * 1024 };

typedef int creator(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

static pthread_barrier_t barrier;

static void *idle(void *allocates)
{
    void *volatile object = allocates ? GC_MALLOC(32) : NULL;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return object;
}

// Returns the resident bytes from before.
static size_t start_threads(creator *create, size_t count, void *allocates)
{
    size_t before = process_bytes("VmRSS:");
    pthread_barrier_init(&barrier, NULL, count + 1);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (size_t i = 0; i < count; i++) {
        pthread_t thread;
        CHECK(create(&thread, &attributes, idle, allocates) == 0, "cannot start thread %zu", i);
    }
    pthread_barrier_wait(&barrier);
    return before;
}

static double kib_each(size_t before, size_t count)
{
    return (double)(process_bytes("VmRSS:") - before) / 1024 / (double)count;
}

static void measure_without_collector(size_t count)
{
    printf("| %zu | %.1f ", count, kib_each(start_threads(pthread_create, count, NULL), count));
}

static void measure(size_t count)
{
    GC_INIT();
    GC_MALLOC(32);
    GC_gcollect();
    size_t before = start_threads(GC_pthread_create, count, &barrier);
    double seldom = median_pause_ms(3, 600000);
    double often = median_pause_ms(PAUSES, 2000);
    double kib = kib_each(before, count);
    (void)signal(SIGTERM, _exit);
    printf("| %.1f | %.2f | %.2f | %.2f |\n", kib, seldom, often, median_pause_ms(PAUSES, 2000));
}

// The same binary runs on Boehm's library, if the environment names it.
static void repeat_on_peer(char **arguments)
{
    char *peer = getenv("BOEHM_LIBRARY");
    if (!peer)
        return;
    setenv("LD_PRELOAD", peer, 1);
    unsetenv("BOEHM_LIBRARY");
    puts("\nThe same on Boehm:");
    fflush(stdout);
    execv("/proc/self/exe", arguments);
    fail("execv: %s", strerror(errno));
}

int main(int argument_count, char **arguments)
{
    (void)argument_count;
    puts("| Idle threads | KiB each, no collector | KiB each | Pause, ms, every 600 ms "
         "| Pause, ms, every 2 ms | The same, with a signal handler |\n|--:|--:|--:|--:|--:|--:|");
    for (size_t count = 100; count <= 10000; count *= 10) {
        in_new_process(measure_without_collector, count);
        in_new_process(measure, count);
    }
    repeat_on_peer(arguments);
    return 0;
}
