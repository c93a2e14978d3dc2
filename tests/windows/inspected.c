// Asks why objects in each sort of root are alive. inspect.sh reads the answers.
#include "tests/support/batch.h"

#include <tamis.h>

#include <windows.h>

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

int main(void)
{
    key = TlsAlloc();
    printf("key %lu\n", key);
    explain(&in_static_data[1]);
    explain(&in_thread_local[1]);
    explain(&native_slots()[1]);
    explain(NULL);
    control();
}
