// The values of TlsSetValue, FlsSetValue and pthread_setspecific are roots. A hundred keys of each
// sort reach past the first table of the first two.
#include "places.h"

#include <stdatomic.h>

enum { GROWING_KEYS = 1000, GROWERS = 30 };

static DWORD tls_keys[HELD];
static DWORD fls_keys[HELD];
static pthread_key_t pthread_keys[GROWING_KEYS];
static atomic_bool has_grown;

static void store_in_tls(size_t index, void *pointer)
{
    TlsSetValue(tls_keys[index], pointer);
}

static void *load_from_tls(size_t index)
{
    return TlsGetValue(tls_keys[index]);
}

static void store_in_fls(size_t index, void *pointer)
{
    FlsSetValue(fls_keys[index], pointer);
}

static void *load_from_fls(size_t index)
{
    return FlsGetValue(fls_keys[index]);
}

static void store_in_pthread_key(size_t index, void *pointer)
{
    pthread_setspecific(pthread_keys[index], pointer);
}

static void *load_from_pthread_key(size_t index)
{
    return pthread_getspecific(pthread_keys[index]);
}

// Each new key makes winpthreads reallocate the values, and the block after them forces a move.
static void *grow_keys(void *unused)
{
    struct batch *b = batch_new("pthread keys that are moving", GROWING_KEYS);
    void *obstacles[GROWING_KEYS];
    for (size_t i = 0; i < GROWING_KEYS; i++) {
        store_in_pthread_key(i, batch_object(b, i));
        obstacles[i] = malloc(8 * i + 1);
    }
    for (size_t i = 0; i < GROWING_KEYS; i++) {
        check_object(b, i, load_from_pthread_key(i));
        free(obstacles[i]);
    }
    return unused;
}

static void *start_growers(void *unused)
{
    for (int i = 0; i < GROWERS; i++)
        join(start(grow_keys, 0));
    has_grown = true;
    return unused;
}

int main(void)
{
    for (size_t i = 0; i < HELD; i++) {
        tls_keys[i] = TlsAlloc();
        fls_keys[i] = FlsAlloc(NULL);
    }
    for (size_t i = 0; i < GROWING_KEYS; i++)
        pthread_key_create(&pthread_keys[i], NULL);
    check_place((struct place){"TlsSetValue", NULL, store_in_tls, load_from_tls});
    check_place((struct place){"FlsSetValue", NULL, store_in_fls, load_from_fls});
    check_place(
        (struct place){"pthread_setspecific", NULL, store_in_pthread_key, load_from_pthread_key});

    pthread_t starter = start(start_growers, 0);
    while (!has_grown)
        GC_gcollect(), Sleep(1);
    join(starter);
}
