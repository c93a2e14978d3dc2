// Usage: locks CALLING_BACK_DLL
// A collection needs neither the loader's lock nor the process heap's: it may start under either,
// and may stop a thread that holds either.
#include "calling_back.h"
#include "places.h"
#include "tests/support/system.h"

#include <stdatomic.h>

enum { CYCLES = 30 };

static const char *dll;
static atomic_int calls;
static atomic_bool is_over;

static void collect_in_dll_main(DWORD reason)
{
    (void)reason;
    slot slots[HELD];
    struct batch *b = hold("a frame in DllMain", slots, HELD);
    GC_gcollect();
    check_held(b, slots);
    calls++;
}

static void wait_in_dll_main(DWORD reason)
{
    if (reason == DLL_PROCESS_ATTACH)
        meet(), meet();
}

static void *load_and_unload(void *unused)
{
    dlclose(load(dll));
    return unused;
}

static void *hold_heap_lock(void *unused)
{
    HeapLock(GetProcessHeap());
    meet(), meet();
    HeapUnlock(GetProcessHeap());
    return unused;
}

// The meetings use neither lock, and nor does this, which prepares before the first.
static void check_beside(const char *where, void *(*holder)(void *))
{
    static slot slots[HELD];
    struct batch *b = hold(where, slots, HELD);
    drop(slots, HELD);
    expect_threads(2);
    pthread_t thread = start(holder, 0);
    meet();
    check_reclaimed(b);
    meet();
    join(thread);
}

static void *collect_and_allocate(void *unused)
{
    while (!is_over) {
        free(malloc(100));
        churn();
        GC_gcollect();
        Sleep(1);
    }
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2, "usage: locks CALLING_BACK_DLL");
    dll = argv[1];
    // The collector starts in there, and its helpers cannot.
    set_call_back(collect_in_dll_main);
    load_and_unload(NULL);
    CHECK(calls >= 2, "DllMain ran %d times", calls);

    pthread_t collector = start(collect_and_allocate, 0);
    for (int i = 0; i < CYCLES; i++)
        join(start(load_and_unload, 0));
    is_over = true;
    join(collector);

    set_call_back(wait_in_dll_main);
    check_beside("beside the loader's lock", load_and_unload);
    check_beside("beside the heap's lock", hold_heap_lock);

    static slot slots[HELD];
    struct batch *b = hold("under the heap's lock", slots, HELD);
    drop(slots, HELD);
    HeapLock(GetProcessHeap());
    check_reclaimed(b);
    HeapUnlock(GetProcessHeap());
}
