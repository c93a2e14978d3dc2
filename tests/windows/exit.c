// Usage: exit CALLING_BACK_DLL
// A process ends with its own status while other threads are collecting, and a DLL can still
// allocate and free after they have been killed. It runs itself many times, to end at many moments.
#include "calling_back.h"
#include "places.h"
#include "tests/support/system.h"

#include <process.h>

enum { RUNS = 12, THREADS = 3, STATUS = 42, NODES = 100000 };

static slot slots[HELD];
static struct batch *held;

static void use_collector_at_exit(DWORD reason)
{
    if (reason != DLL_PROCESS_DETACH)
        return;
    collect();
    GC_free(GC_malloc(100000));
    check_held(held, slots);
}

static void *allocate_lists(void *collects)
{
    for (;;) {
        void **list = NULL;
        for (size_t i = 0; i < NODES; i++) {
            void **node = GC_malloc(64);
            *node = list;
            list = node;
        }
        if (collects)
            GC_gcollect();
        GC_reachable_here(list);
    }
    return NULL;
}

static void end_among_threads(const char *dll, int run)
{
    if (run % 3 == 0)
        GC_enable_incremental();
    set_call_back(use_collector_at_exit);
    load(dll);
    held = hold("data at exit", slots, HELD);
    for (intptr_t i = 0; i < THREADS; i++)
        start(allocate_lists, i == 0 && run % 3);
    Sleep(10 * (DWORD)run);
    if (run % 2)
        ExitProcess(STATUS);
    exit(STATUS);
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2, "usage: exit CALLING_BACK_DLL");
    if (argc == 3)
        end_among_threads(argv[1], atoi(argv[2]));
    for (int run = 0; run < RUNS; run++) {
        char number[16];
        snprintf(number, sizeof number, "%d", run);
        intptr_t status = _spawnl(_P_WAIT, argv[0], "exit", argv[1], number, NULL);
        CHECK(status == STATUS, "run %d ended with status %#zx", run, (size_t)status);
    }
}
