#include "roots/threads/windows/stop.h"

#include "gc/os/system.h"
#include "roots/threads/by_hand.h"
#include "roots/threads/windows/context.h"

#define NO_MORE_ENTRIES ((LONG)0x8000001A)
#define BREATHING_SPACE (TAM_NS_PER_MS / 10)
// For a stop that keeps finding a thread half started or half gone, or the process's lock taken.
#define PATIENCE (5 * TAM_NS_PER_S)

enum { SHORT_WAITS = 3 };

enum outcome { HELD, GONE, MISTIMED };

struct basics {
    LONG exit_status;
    struct tam_thread_block *block;
    uintptr_t process_id;
    uintptr_t id;
    char unused[16];
};

GC_on_thread_event_proc tam_on_thread_event;

static uint64_t resumed_at; // Atomic. 0 if that stop held no thread.

struct tam_thread *tam_thread_adopt(int id, HANDLE handle)
{
    struct tam_thread *thread = tam_thread_add(id);
    if (thread)
        thread->handle = handle;
    else
        CloseHandle(handle);
    return thread;
}

static bool read_basics(HANDLE thread, struct basics *basics)
{
    return NtQueryInformationThread(thread, TAM_THREAD_BASICS, basics, sizeof *basics, NULL) >= 0;
}

// Under Wine a thread is listed before it has a block. Until then its registers cannot be read, and
// its creator may be needed to get it that far.
static bool await_block(struct tam_thread *thread)
{
    struct basics basics;
    for (int waits = 0; !thread->block && waits <= SHORT_WAITS; waits++) {
        if (waits)
            Sleep(waits - 1);
        if (read_basics(thread->handle, &basics))
            thread->block = basics.block;
    }
    return thread->block;
}

// SuspendThread only asks. Reading the registers waits until the thread has come to rest.
static enum outcome park(struct tam_thread *thread)
{
    if (thread->is_suspended && await_block(thread) && tam_context_read(thread)) {
        thread->stated_top = thread->block->frames.StackBase;
        thread->lacks_foreign_tls = false;
        __atomic_store_n(&thread->state, TAM_PARKED | TAM_HELD, __ATOMIC_RELEASE);
        return HELD;
    }
    return WaitForSingleObject(thread->handle, 1) == WAIT_OBJECT_0 ? GONE : MISTIMED;
}

static bool must_park(const struct tam_thread *thread)
{
    return thread != tam_self && !thread->internal && tam_thread_mode(thread) == TAM_RUNNING;
}

static bool hold_known_threads(void)
{
    for (struct tam_thread *thread = tam_threads; thread; thread = thread->next)
        if (must_park(thread))
            thread->is_suspended = SuspendThread(thread->handle) != (DWORD)-1;
    for (struct tam_thread *thread = tam_threads, *next; thread; thread = next) {
        next = thread->next;
        enum outcome outcome = must_park(thread) ? park(thread) : HELD;
        if (outcome == MISTIMED)
            return false;
        if (outcome == GONE)
            tam_thread_bury(thread);
    }
    return true;
}

// Gives a record to a listed thread if it has none and is alive. False if it cannot.
static bool note_listed(HANDLE listed, bool *found_any)
{
    struct basics basics;
    if (!read_basics(listed, &basics))
        return false;
    if (tam_thread_by_id((int)basics.id) || WaitForSingleObject(listed, 0) == WAIT_OBJECT_0)
        return true;
    *found_any = true;
    HANDLE handle;
    return DuplicateHandle(GetCurrentProcess(), listed, GetCurrentProcess(), &handle, 0, FALSE,
                           DUPLICATE_SAME_ACCESS) &&
           tam_thread_adopt((int)basics.id, handle);
}

// Not by a Toolhelp snapshot, which allocates, and lists every process.
static bool discover_threads(bool *found_any)
{
    HANDLE listed = NULL;
    for (bool is_noted = true;;) {
        HANDLE next = NULL;
        LONG status =
            is_noted ? NtGetNextThread(GetCurrentProcess(), listed, TAM_THREAD_ACCESS, 0, 0, &next)
                     : -1;
        if (listed)
            CloseHandle(listed);
        if (status < 0)
            return status == NO_MORE_ENTRIES;
        is_noted = note_listed(listed = next, found_any);
    }
}

// A thread may start another just before it stops.
static bool hold_all(void)
{
    for (bool found_any = true; found_any;) {
        found_any = false;
        if (!hold_known_threads() || !discover_threads(&found_any))
            return false;
    }
    return true;
}

// ExitProcess takes this lock before it kills the other threads. So it cannot kill the leader of a
// stop and stay suspended for good. The lock also keeps two copies of Tamis from stopping each
// other. The system holds it only briefly, and never while it runs the program's code.
static CRITICAL_SECTION *process_lock(void)
{
    return tam_own_thread_block()->process->lock;
}

static void release_all(void)
{
    bool any_held = false;
    for (struct tam_thread *thread = tam_threads; thread; thread = thread->next) {
        if (!thread->is_suspended)
            continue;
        any_held = true;
        thread->is_suspended = false;
        thread->register_count = 0;
        __atomic_store_n(&thread->state, TAM_RUNNING, __ATOMIC_RELEASE);
        ResumeThread(thread->handle);
    }
    __atomic_store_n(&resumed_at, any_held ? tam_now_ns() : 0, __ATOMIC_RELAXED);
    tam_unlock(&tam_threads_lock);
    LeaveCriticalSection(process_lock());
}

static void announce(GC_EventType event)
{
    for (const struct tam_thread *thread = tam_threads; tam_on_thread_event && thread;
         thread = thread->next)
        if (tam_thread_mode(thread) == TAM_PARKED)
            tam_on_thread_event(event, thread->handle);
}

bool tam_threads_stop(void)
{
    tam_assert_held(&tam_collector_lock);
    uint64_t deadline = tam_now_ns() + PATIENCE;
    for (int attempts = 0; attempts == 0 || tam_now_ns() < deadline; attempts++) {
        if (attempts)
            Sleep(attempts > SHORT_WAITS);
        if (!TryEnterCriticalSection(process_lock()))
            continue;
        tam_lock(&tam_threads_lock);
        if (hold_all()) {
            announce(GC_EVENT_THREAD_SUSPENDED);
            return true;
        }
        release_all();
    }
    tam_warn("not collecting: the threads could not all be stopped within %" PRIuPTR " seconds",
             PATIENCE / TAM_NS_PER_S);
    return false;
}

void tam_threads_resume(void)
{
    announce(GC_EVENT_THREAD_UNSUSPENDED);
    release_all();
}

void tam_let_threads_run(void)
{
    if (tam_now_ns() - __atomic_load_n(&resumed_at, __ATOMIC_RELAXED) < BREATHING_SPACE)
        tam_os_yield();
}

bool tam_stop_by_hand(void)
{
    return tam_threads_stop();
}

void tam_resume_by_hand_and_unlock(void)
{
    tam_threads_resume();
    tam_unlock(&tam_collector_lock);
}
