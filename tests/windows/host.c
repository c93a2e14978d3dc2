// Usage: host GUEST_DLL GUEST_DLL
// Tamis can be loaded after threads have started, in two copies that collect at the same time. Its
// threads outlive FreeLibrary.
#include "tests/support/system.h"

#include <pthread.h>

enum { GUESTS = 2, THREADS = 4, ROUNDS = 15 };

static pthread_barrier_t loaded;
static void *guests[GUESTS];

static void *visit_guests(void *first)
{
    pthread_barrier_wait(&loaded);
    for (size_t round = 0; round < ROUNDS; round++)
        ((void (*)(void))symbol(guests[((size_t)first + round) % GUESTS], "work"))();
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 1 + GUESTS, "usage: host GUEST_DLL GUEST_DLL");
    pthread_t threads[THREADS];
    pthread_barrier_init(&loaded, NULL, THREADS + 1);
    for (size_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, visit_guests, (void *)i) == 0, "no thread");
    for (size_t i = 0; i < GUESTS; i++)
        guests[i] = load(argv[1 + i]);
    pthread_barrier_wait(&loaded);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < GUESTS; i++)
        dlclose(guests[i]);
    symbol(guests[GUESTS - 1], "work"); // That one has the static library, and so has stayed.
}
