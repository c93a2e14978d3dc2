// A program that knows nothing of Tamis. Its threads run before the plug-in that brings Tamis in is
// called, or even loaded, and never call either.
#include "tests/support/system.h"

#include <pthread.h>

enum { THREADS = 3, SLOTS = 100 };

static __thread void *volatile slots[SLOTS];
static void *volatile *places[THREADS + 1];
static pthread_barrier_t barrier;

static void *lend_slots(void *number)
{
    places[(size_t)number] = slots;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2, "usage: host PLUGIN");
    puts(dlsym(RTLD_DEFAULT, "GC_malloc") ? "present at start-up" : "absent at start-up");
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (size_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, lend_slots, (void *)i) == 0, "no thread");
    places[THREADS] = slots;
    pthread_barrier_wait(&barrier);

    void *plugin = load(argv[1]);
    void (*check_places)(void *volatile **, size_t, size_t) = symbol(plugin, "check_places");
    check_places(places, THREADS + 1, SLOTS);
    dlclose(plugin);

    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
