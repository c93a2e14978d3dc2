#include "gc/malloc/collect.h"

#include "gc/malloc/blocks.h"
#include "gc/malloc/trace.h"
#include "gc/os/lock.h"

#include <errno.h>

#define LEAST_GROWTH (8 * TAM_MIB)
#define BYTES_PER_LOOK (256 * TAM_KIB)

static _Thread_local size_t bytes_since_look;
static size_t due_at = LEAST_GROWTH; // In used bytes. Atomic.

// Keeps one thread from finding the blocks that another has found and has yet to free. In the child
// of a fork, those are simply lost again.
static struct tam_lock turn;

static void reset_in_child(void)
{
    turn = (struct tam_lock){0};
}

__attribute__((constructor)) static void install_fork_handlers(void)
{
    pthread_atfork(NULL, NULL, reset_in_child);
}

static void complain_once(const char *reason)
{
    static bool has_complained;
    if (!has_complained)
        tam_complain("leaked blocks are not reclaimed while %s", reason);
    has_complained = true;
}

static void reclaim(void)
{
    struct tam_malloc_trace trace = {0};
    if (!tam_malloc_trace(&trace, NULL, NULL))
        complain_once("the threads cannot be stopped, /proc cannot be read or memory is exhausted");
    else if (!trace.is_exact)
        complain_once("a thread is not to be stopped, or the process has an io_uring");
    else
        for (size_t i = 0; i < trace.lost.count; i++)
            tam_malloc_free(trace.lost.items[i].begin);
    tam_vector_free(&trace.lost);
    size_t used = tam_pool_used_bytes(TAM_POOL_MALLOC);
    __atomic_store_n(&due_at, used + tam_max((used + trace.root_bytes) / 2, LEAST_GROWTH),
                     __ATOMIC_RELAXED);
}

// The collector's callbacks and fork's handlers run under its lock, and may call malloc.
static bool may_be_inside_collector(void)
{
    if (!tam_try_lock(&tam_collector_lock))
        return true;
    tam_unlock(&tam_collector_lock);
    return false;
}

void tam_malloc_collect(void)
{
    if (may_be_inside_collector() || !tam_try_lock(&turn))
        return;
    int saved_errno = errno;
    reclaim();
    errno = saved_errno;
    tam_unlock(&turn);
}

void tam_malloc_pace(size_t bytes)
{
    bytes_since_look += tam_min(bytes, BYTES_PER_LOOK);
    if (bytes_since_look < BYTES_PER_LOOK)
        return;
    bytes_since_look = 0;
    if (tam_pool_used_bytes(TAM_POOL_MALLOC) >= __atomic_load_n(&due_at, __ATOMIC_RELAXED))
        tam_malloc_collect();
}
