// Objects whose first word points to a type, which holds the descriptor of their layout.
#include "gc/alloc/allocate.h"
#include "gc/mark/descriptor.h"
#include "gc/os/lock.h"
#include "gc/os/message.h"
#include "gc/process/init.h"

#include <gc/gc_gcj.h>

void GC_init_gcj_malloc_mp(unsigned procedure_index, GC_mark_proc procedure, size_t offset)
{
    if (offset % sizeof(GC_word) || offset > INT32_MAX)
        tam_fatal("GC_init_gcj_malloc_mp: no descriptor can lie %zu bytes into a type", offset);
    tam_ensure_initialized();
    TAM_LOCK_SCOPE();
    if (GC_gcj_kind)
        return;
    tam_procedure_set(procedure_index, procedure);
    // The descriptor is in the type that the object's first word points to.
    GC_word in_type = -(offset + GC_INDIR_PER_OBJ_BIAS) | GC_DS_PER_OBJECT;
    GC_gcj_kind = (int)tam_kind_add(in_type, false, true);
    GC_gcj_debug_kind = (int)tam_kind_add(GC_MAKE_PROC(procedure_index, 1), false, true);
}

void GC_init_gcj_malloc(int procedure_index, void *procedure)
{
    GC_init_gcj_malloc_mp((unsigned)procedure_index, (GC_mark_proc)procedure,
                          GC_GCJ_MARK_DESCR_OFFSET);
}

void *GC_gcj_malloc(size_t bytes, void *type)
{
    if (tam_unlikely(!GC_gcj_kind))
        tam_fatal("GC_gcj_malloc: call GC_init_gcj_malloc first");
    void **object = tam_allocate(bytes, (unsigned)GC_gcj_kind);
    if (object)
        *object = type;
    return object;
}

void *GC_gcj_malloc_ignore_off_page(size_t bytes, void *type)
    __attribute__((alias("GC_gcj_malloc")));
