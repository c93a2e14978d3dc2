#include "gc/alloc/free.h"

#include "gc/alloc/ledger.h"
#include "gc/heap/large.h"
#include "gc/inspect/profile.h"
#include "gc/inspect/verify.h"
#include "gc/os/lock.h"
#include "gc/os/message.h"
#include "gc/policy/schedule.h"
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

static void free_large(struct tam_object object)
{
    TAM_LOCK_SCOPE();
    if (tam_verifying)
        tam_verify_poison(object);
    tam_large_free(object.block);
    tam_ledger_count_freed(object.bytes, tam_state_is_pinned(object.state));
    tam_schedule_refund(object.bytes);
}

// For sweeping to find. Once its state is free, the block may vanish.
static void drop(struct tam_object object)
{
    __atomic_store_n(&object.block->touched, true, __ATOMIC_RELAXED);
    tam_state_store(object.begin, TAM_STATE_FREE);
}

// Under the lock, as a mark procedure must not meet the poison. Until the cell is swept, a second
// free is seen for what it is.
static void poison_and_drop(struct tam_object object)
{
    TAM_LOCK_SCOPE();
    tam_verify_poison(object);
    drop(object);
    tam_ledger_count_freed(object.bytes, tam_state_is_pinned(object.state));
    tam_schedule.dropped += object.bytes;
}

static void free_cell(struct tam_object object)
{
    unsigned kind = object.block->kind;
    struct tam_bin *bins = tam_cache_shelf(tam_my_cache, kind).bins;
    if (!bins && tam_cache_make_shelf(kind, true))
        bins = tam_cache_shelf(tam_my_cache, kind).bins;
    if (!bins) {
        drop(object);
        return;
    }
    struct tam_cache *cache = tam_my_cache;
    struct tam_bin *bin = &bins[object.block->size_class];
    tam_cache_count_freed(cache, object);
    if (bin->bytes < TAM_BIN_BYTES) {
        tam_bin_give(bin, object);
        return;
    }
    drop(object);
    // A thread that only frees must post too.
    if ((cache->dropped_bytes += object.bytes) >= TAM_BIN_BYTES) {
        TAM_LOCK_SCOPE();
        tam_cache_post_totals(cache);
    }
}

void tam_free_slowly(void *begin)
{
    struct tam_object object = tam_object_starting_at(begin);
    if (object.block->watched) {
        TAM_LOCK_SCOPE();
        tam_weak_forget(object);
        tam_profile_forget(object);
    }
    if (tam_block_is_large(object.block))
        free_large(object);
    else if (tam_verifying)
        poison_and_drop(object);
    else
        free_cell(object);
    GC_reachable_here(begin); // Or a collection could free it first.
}
