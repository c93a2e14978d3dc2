// Emulated TLS keeps its values, and is a root, through every sort of destructor, where libgcc's
// runtime has freed it for all but the first. It goes once the thread has. The last destructors
// come after the C library's, so the collector must then leave alone what that has freed.
#include "places.h"

#include <atomic>
#include <cerrno>
#include <gc/gc_mark.h>
#include <vector>

enum { SORTS = 4 };

static thread_local slot slots[HELD];
static thread_local struct batch *held;
static std::atomic<int> destructors_run;
static pthread_key_t key;
static DWORD fiber_key;

static void check_own_slots(void *)
{
    CHECK(held, "a variable was reset before the thread was gone");
    collect();
    check_held(held, slots);
    destructors_run++;
}

struct checker {
    ~checker()
    {
        check_own_slots(nullptr);
    }
};

static thread_local int *errno_place;

// Wine's C library frees a thread's errno and goes on using it. This takes the place for itself,
// and changes it while the collector might be keeping errno.
static void check_freed_errno()
{
    enum { LARGEST = 4096, MARK = 12345 };
    std::vector<void *> blocks;
    blocks.reserve(LARGEST);
    for (size_t bytes = LARGEST; bytes; bytes -= 8) {
        blocks.push_back(HeapAlloc(GetProcessHeap(), HEAP_ZERO_MEMORY, bytes));
        if ((uintptr_t)errno_place - (uintptr_t)blocks.back() >= bytes)
            continue;
        GC_set_start_callback([] { *errno_place = MARK; });
        GC_gcollect();
        GC_set_start_callback(nullptr);
        CHECK(*errno_place == MARK, "the collector wrote to a block of the program's");
    }
    for (void *block : blocks)
        HeapFree(GetProcessHeap(), 0, block);
}

static void NTAPI hear_from_loader(void *, DWORD reason, void *)
{
    if (reason != DLL_THREAD_DETACH || !held)
        return;
    check_freed_errno();
    check_own_slots(nullptr);
}

// After the callbacks of MinGW, winpthreads and Tamis.
__attribute__((section(".CRT$XLY"), used)) static const PIMAGE_TLS_CALLBACK loader_hook =
    hear_from_loader;

static void *work(void *)
{
    held = hold("emulated TLS in a destructor", slots, HELD);
    errno_place = &errno;
    static thread_local checker last;
    pthread_setspecific(key, &last);
    FlsSetValue(fiber_key, &last);
    return held;
}

static void check_thread(struct batch *left)
{
    CHECK(destructors_run == SORTS, "%d destructors ran", destructors_run.load());
    destructors_run = 0;
    check_reclaimed(left);
}

int main()
{
    pthread_key_create(&key, check_own_slots);
    fiber_key = FlsAlloc(check_own_slots);
    check_thread((struct batch *)join(start(work, 0)));

    static void *left;
    finish(CreateThread(
        nullptr, 0, [](void *) -> DWORD { return !(left = work(nullptr)); }, nullptr, 0, nullptr));
    check_thread((struct batch *)left);
}
