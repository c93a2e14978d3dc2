// Why an object is alive.
#include "gc/api/inspect_path.h"

#include "gc/cycle/pause.h"
#include "gc/os/bytes.h"
#include "gc/os/lock.h"
#include "gc/os/message.h"
#include "gc/os/system.h"
#include "gc/process/init.h"
#include "roots/threads/activity.h"

#include <gc/tamis_inspect.h>

// A debugger may have stopped the calling thread while it holds the lock.
#define PATIENCE_NS (5 * TAM_NS_PER_S)

TAM_NOINLINE void tam_api_find_path(struct tam_path_query *query)
{
    tam_ensure_initialized();
    if (!tam_lock_within(&tam_collector_lock, PATIENCE_NS)) {
        tam_complain("cannot search the heap while the collector is in use; let the program go on");
        return;
    }
    tam_unlock(&tam_collector_lock);
    query->thread_id = tam_os_thread_id();
    if (!query->frames_end)
        query->frames_end = TAM_SPILL_REGISTERS();
    tam_collect_hold_still(tam_path_find, query);
    if (!query->answered)
        tam_complain("cannot search the heap: a thread cannot be stopped, or memory is exhausted");
}

static TAM_NOINLINE long explain(const void *pointer, const char *frames_end)
{
    struct tam_path_query query = {.address = pointer, .frames_end = frames_end};
    tam_api_find_path(&query);
    long length = (long)query.path.hops.count;
    if (!query.answered)
        return -1;
    if (!query.object) {
        tam_complain("%p points to no allocated object", pointer);
        return -1;
    }
    if (length == 0) {
        tam_complain("nothing keeps %p alive, unless the caller's own stack or registers do",
                     pointer);
        return 0;
    }
    tam_complain("%p is kept alive by", pointer);
    tam_path_print(&query.path);
    tam_path_free(&query.path);
    return length;
}

// The addresses just printed lie in dead frames, where the next search would take them for roots.
static TAM_NOINLINE void wipe_frames(void)
{
    char dead[6 * TAM_KIB];
    tam_wipe(dead, sizeof dead);
}

long tamis_why_alive(const void *pointer)
{
    long length = explain(pointer, TAM_SPILL_REGISTERS());
    wipe_frames();
    return length;
}
