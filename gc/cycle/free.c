#include "gc/cycle/free.h"

#include "gc/cycle/ledger.h"
#include "gc/cycle/schedule.h"
#include "gc/heap/large.h"
#include "gc/inspect/verify.h"
#include "gc/os/lock.h"
#include "gc/os/message.h"
#include "gc/weak/weak.h"

void tam_complain_of_pointer(const char *call, const void *pointer)
{
    const char *begin = tam_object_at(pointer).begin;
    if (begin)
        tam_complain("%s(%p) ignored: it points into the object at %p, not at its start", call,
                     pointer, (const void *)begin);
    else if (tam_space_contains(pointer))
        tam_complain("%s(%p) ignored: the object has already been freed", call, pointer);
    else
        tam_complain("%s(%p) ignored: the collector did not allocate it", call, pointer);
}

void tam_free_trim(struct tamis_run *run, size_t cell_bytes)
{
    size_t dropped = tam_run_trim(run, cell_bytes);
    TAM_LOCK_SCOPE();
    // They were counted as allocated again when the run received them.
    size_t uncounted = tam_min(dropped, tam_my_cache->freed_bytes);
    tam_my_cache->freed_bytes -= uncounted;
    tam_ledger.freed_by_hand += uncounted;
    tam_cache_post_freed_bytes(tam_my_cache);
    tam_schedule.dropped += dropped;
}

// Returns whether the object is still to be freed.
static bool release_under_lock(struct tam_object object)
{
    TAM_LOCK_SCOPE();
    if (object.block->watched)
        tam_weak_forget(object);
    if (!tam_block_is_large(object.block))
        return true;
    if (tam_verifying)
        tam_verify_poison(object);
    tam_large_free(object.block);
    tam_ledger.freed_by_hand += object.bytes;
    tam_schedule_refund(object.bytes);
    return false;
}

void tam_free_slowly(void *begin)
{
    struct tam_object object = tam_object_starting_at(begin);
    if (release_under_lock(object)) {
        unsigned kind = object.block->kind;
        struct tamis_run *run = tam_cache_run(tam_my_cache, kind, object.block->size_class);
        if (run || (run = tam_cache_make_run(kind, object.block->size_class))) {
            tam_free_into(run, object);
        } else {
            object.block->touched = true;
            tam_state_store(begin, TAM_STATE_FREE);
        }
    }
    GC_reachable_here(begin); // Or a collection could free it first.
}
