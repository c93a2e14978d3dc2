// Asks why objects in each sort of root are alive. inspect.sh reads the answers.
#include "places.h"

#include <tamis.h>

DECLSPEC_IMPORT LONG NTAPI LdrLockLoaderLock(ULONG flags, ULONG *result, ULONG_PTR *cookie);
DECLSPEC_IMPORT LONG NTAPI LdrUnlockLoaderLock(ULONG flags, ULONG_PTR cookie);

slot *native_slots(void);

static slot in_static_data[2];
static _Thread_local slot in_thread_local[2];
static DWORD key;

static void store_in_key(void *object)
{
    TlsSetValue(key, object);
}

OUTLINE GC_hidden_pointer plant(slot *place)
{
    void **outer = GC_malloc(32);
    outer[1] = GC_malloc(64);
    if (place)
        *place = outer;
    else
        store_in_key(outer);
    return GC_HIDE_POINTER(outer[1]);
}

static void explain(slot *place)
{
    GC_hidden_pointer hidden = plant(place);
    scrub();
    long length = tamis_why_alive(GC_REVEAL_POINTER(hidden));
    CHECK(length == 2, "the path has %ld objects", length);
}

static void *hold_loader_lock(void *unused)
{
    ULONG_PTR cookie;
    CHECK(LdrLockLoaderLock(0, NULL, &cookie) == 0, "cannot take the loader's lock");
    meet(), meet();
    LdrUnlockLoaderLock(0, cookie);
    return unused;
}

// A collection needs no loader's lock even when it is verified, logged and traced.
static void collect_beside_loader(void)
{
    expect_threads(2);
    pthread_t holder = start(hold_loader_lock, 0);
    meet();
    GC_gcollect();
    meet();
    join(holder);
}

int main(void)
{
    collect_beside_loader();
    key = TlsAlloc();
    printf("key %lu\n", key);
    explain(&in_static_data[1]);
    explain(&in_thread_local[1]);
    explain(&native_slots()[1]);
    explain(NULL);
    control();
}
