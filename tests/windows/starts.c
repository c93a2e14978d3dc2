// A thread's argument is a root before the thread runs, and its result until it is joined.
#include "places.h"

#include <process.h>
#include <stdatomic.h>

enum { THREADS = 40, RACES = 100 };

static slot arguments[THREADS];
static atomic_size_t arrivals;
static atomic_bool has_raced;

static DWORD WINAPI take_argument(void *argument)
{
    arguments[arrivals++] = argument;
    return 0;
}

static unsigned __stdcall take_c_argument(void *argument)
{
    return take_argument(argument);
}

static HANDLE by_system(void *argument)
{
    return CreateThread(NULL, 0, take_argument, argument, CREATE_SUSPENDED, NULL);
}

static HANDLE by_c_library(void *argument)
{
    return (HANDLE)_beginthreadex(NULL, 0, take_c_argument, argument, CREATE_SUSPENDED, NULL);
}

static HANDLE by_wrapper(void *argument)
{
    return GC_CreateThread(NULL, 0, take_argument, argument, CREATE_SUSPENDED, NULL);
}

static void check_suspended(const char *where, HANDLE (*create)(void *argument))
{
    struct batch *b = batch_new(where, THREADS);
    HANDLE threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = create(batch_object(b, i));
    collect();
    arrivals = 0;
    for (size_t i = 0; i < THREADS; i++) {
        ResumeThread(threads[i]);
        finish(threads[i]);
    }
    check_held(b, arguments);
    drop(arguments, THREADS);
    check_reclaimed(b);
}

static void *give_back(void *argument)
{
    return argument;
}

static void check_results(void)
{
    struct batch *b = batch_new("results that await pthread_join", THREADS);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        threads[i] = start(give_back, (intptr_t)batch_object(b, i));
        await(pthread_gethandle(threads[i]));
    }
    collect();
    for (size_t i = 0; i < THREADS; i++)
        check_object(b, i, join(threads[i]));
    check_reclaimed(b);
}

static void *race_with_collections(void *b)
{
    for (size_t i = 0; i < RACES; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, give_back, batch_object(b, i)) == 0, "no thread");
        scrub();
        check_object(b, i, join(thread));
    }
    has_raced = true;
    return NULL;
}

int main(void)
{
    check_suspended("CreateThread's argument", by_system);
    check_suspended("_beginthreadex's argument", by_c_library);
    check_suspended("GC_CreateThread's argument", by_wrapper);
    check_results();

    struct batch *b = batch_new("pthread_create's argument", RACES);
    pthread_t racer = start(race_with_collections, (intptr_t)b);
    while (!has_raced)
        GC_gcollect(), Sleep(1);
    join(racer);
    check_reclaimed(b);
}
