// The values of TlsSetValue, FlsSetValue and pthread_setspecific are roots. A hundred keys of each
// sort reach past the first table of the first two.
#include "places.h"

static DWORD tls_keys[HELD];
static DWORD fls_keys[HELD];
static pthread_key_t pthread_keys[HELD];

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

int main(void)
{
    for (size_t i = 0; i < HELD; i++) {
        tls_keys[i] = TlsAlloc();
        fls_keys[i] = FlsAlloc(NULL);
        pthread_key_create(&pthread_keys[i], NULL);
    }
    check_place((struct place){"TlsSetValue", NULL, store_in_tls, load_from_tls});
    check_place((struct place){"FlsSetValue", NULL, store_in_fls, load_from_fls});
    check_place(
        (struct place){"pthread_setspecific", NULL, store_in_pthread_key, load_from_pthread_key});
}
