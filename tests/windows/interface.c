// Usage: interface [LIBGC_DLL]
// What Boehm's header declares for Windows, and the DLL under Boehm's name.
#define GC_THREADS
#include "tests/support/batch.h"
#include "tests/support/system.h"

#include <tamis.h>

enum { CODE = 7, LAST_ERROR = 12345 };

static volatile LONG turns;
static volatile LONG is_over;
static int suspensions;

static DWORD WINAPI by_system(void *argument)
{
    CHECK(GC_thread_is_registered() && *(int *)argument == CODE, "CreateThread is not wrapped");
    ExitThread(CODE);
}

static unsigned __stdcall by_c_library(void *argument)
{
    CHECK(GC_thread_is_registered() && *(int *)argument == CODE, "_beginthreadex is not wrapped");
    _endthreadex(CODE);
    return 0;
}

static void check_exit_code(HANDLE thread)
{
    DWORD code = 0;
    WaitForSingleObject(thread, INFINITE);
    CHECK(GetExitCodeThread(thread, &code) && code == CODE, "a thread ended with %lu", code);
    CloseHandle(thread);
}

static DWORD WINAPI take_turns(void *unused)
{
    (void)unused;
    while (!is_over)
        turns++;
    return CODE;
}

static void count_suspension(GC_EventType event, void *thread)
{
    suspensions += event == GC_EVENT_THREAD_SUSPENDED && GetThreadId(thread) != 0;
}

static void check_stop_by_hand(void)
{
    HANDLE thread = CreateThread(NULL, 0, take_turns, NULL, 0, NULL);
    while (!turns)
        Sleep(1);
    GC_set_on_thread_event(count_suspension);
    GC_stop_world_external();
    LONG before = turns;
    Sleep(20);
    CHECK(turns == before && suspensions > 0, "a thread was not stopped");
    GC_start_world_external();
    is_over = 1;
    check_exit_code(thread);
}

static void *collect_actively(void *unused)
{
    collect();
    return unused;
}

// Its stack is a root only while it is active.
static DWORD WINAPI opt_out(void *events)
{
    slot slots[HELD];
    struct batch *b = hold("a thread that has opted out", slots, HELD);
    tamis_thread_opt_out();
    GC_call_with_gc_active(collect_actively, NULL);
    tamis_thread_opt_in();
    check_held(b, slots);
    tamis_thread_opt_out();
    ((void *volatile *)events)[1] = b;
    WaitForSingleObject(((HANDLE *)events)[0], INFINITE);
    return CODE;
}

static void check_opting_out(void)
{
    void *volatile shared[2] = {CreateEventW(NULL, FALSE, FALSE, NULL)};
    HANDLE thread = CreateThread(NULL, 0, opt_out, (void *)shared, 0, NULL);
    while (!shared[1])
        Sleep(1);
    check_reclaimed(shared[1]);
    SetEvent(shared[0]);
    check_exit_code(thread);
}

static DWORD WINAPI keep_last_error(void *unused)
{
    (void)unused;
    static _Thread_local volatile int variable;
    SetLastError(LAST_ERROR);
    variable = 1;
    GC_free(GC_malloc(64 * MIB));
    collect();
    GC_gcollect_and_unmap();
    CHECK(GetLastError() == LAST_ERROR && variable, "the last error became %lu", GetLastError());
    return CODE;
}

static void check_boehms_name(const char *path)
{
    void *libgc = load(path);
    void *object = ((void *(*)(size_t))symbol(libgc, "GC_malloc"))(100);
    CHECK(GC_base(object) == object, "libgc-1.dll has a heap of its own");
    CHECK(symbol(libgc, "GC_gc_no") == &GC_gc_no, "libgc-1.dll has variables of its own");
    symbol(libgc, "GC_pthread_create");
}

int main(int argc, char **argv)
{
    _Static_assert(sizeof(GC_word) == sizeof(void *), "a word is as wide as a pointer");
    GC_use_threads_discovery();
    CHECK(GC_is_init_called() && GC_get_suspend_signal() == -1, "wrong state at the start");
    check_exit_code(CreateThread(NULL, 0, by_system, &(int){CODE}, 0, NULL));
    check_exit_code((HANDLE)_beginthreadex(NULL, 0, by_c_library, &(int){CODE}, 0, NULL));
    check_exit_code(CreateThread(NULL, 0, keep_last_error, NULL, 0, NULL));
    check_stop_by_hand();
    check_opting_out();
    if (argc > 1)
        check_boehms_name(argv[1]);
    GC_win32_free_heap();
}
