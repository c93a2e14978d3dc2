// Disclaim procedures, and the kind of object that has a finalizer built in by means of one.
#include "gc/weak/disclaim.h"
#include "gc/alloc/allocate.h"
#include "gc/api/kind.h"
#include "gc/cycle/scarcity.h"
#include "gc/mark/displacement.h"
#include "gc/os/lock.h"

void GC_register_disclaim_proc(int kind, GC_disclaim_proc procedure, int keeps_referents)
{
    tam_ensure_initialized();
    unsigned checked = tam_checked_kind(__func__, kind);
    TAM_LOCK_SCOPE();
    if (!GC_find_leak)
        tam_disclaim_register(checked, procedure, keeps_referents);
}

// An object of this kind starts with a pointer to its closure, and the program gets what follows.
static unsigned finalized_kind;

static int call_closure(void *object)
{
    const struct GC_finalizer_closure *closure = *(void **)object;
    if (closure)
        closure->proc((void **)object + 1, closure->cd);
    return 0;
}

void GC_init_finalized_malloc(void)
{
    tam_ensure_initialized();
    TAM_LOCK_SCOPE();
    if (finalized_kind)
        return;
    unsigned kind = tam_kind_add(GC_DS_LENGTH, true, true);
    tam_displacement_register(sizeof(void *));
    tam_disclaim_register(kind, call_closure, true);
    __atomic_store_n(&finalized_kind, kind, __ATOMIC_RELEASE);
}

// In batches, to spare the lock.
static void count_finalized_object(void)
{
    enum { BATCH = 16 };
    static _Thread_local unsigned count;
    if (++count % BATCH)
        return;
    TAM_LOCK_SCOPE();
    tam_scarcity_note_finalized_objects(BATCH);
}

void *GC_finalized_malloc(size_t bytes, const struct GC_finalizer_closure *closure)
{
    if (tam_unlikely(!__atomic_load_n(&finalized_kind, __ATOMIC_ACQUIRE)))
        GC_init_finalized_malloc();
    const void **object =
        tam_allocate(tam_min(bytes, SIZE_MAX - sizeof *object) + sizeof *object, finalized_kind);
    if (!object)
        return NULL;
    *object = closure;
    count_finalized_object();
    return object + 1;
}
