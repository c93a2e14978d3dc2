// Objects whose layout is known: typed, gcj, and those with a finalizer built in.
#include "gc/alloc/allocate.h"
#include "gc/cycle/scarcity.h"
#include "gc/heap/large.h"
#include "gc/mark/descriptor.h"
#include "gc/mark/displacement.h"
#include "gc/os/lock.h"
#include "gc/os/message.h"
#include "gc/process/init.h"
#include "gc/weak/disclaim.h"

#include <gc/gc_gcj.h>
#include <gc/gc_typed.h>

GC_descr GC_make_descriptor(const GC_word *bitmap, size_t bits)
{
    TAM_LOCK_SCOPE();
    return tam_layout_describe(bitmap, bits);
}

TAM_INLINE void *allocate_typed(size_t bytes, struct tam_layout layout)
{
    void *object = tam_try_allocate_typed(bytes, layout);
    return tam_likely(object) ? object : tam_out_of_memory(bytes);
}

void *GC_malloc_explicitly_typed(size_t bytes, GC_descr descriptor)
{
    return allocate_typed(bytes, (struct tam_layout){.descriptor = descriptor});
}

void *GC_malloc_explicitly_typed_ignore_off_page(size_t bytes, GC_descr descriptor)
    __attribute__((alias("GC_malloc_explicitly_typed")));

void *GC_calloc_explicitly_typed(size_t count, size_t element_bytes, GC_descr descriptor)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, element_bytes, &bytes))
        return tam_out_of_memory(SIZE_MAX);
    // No layout can repeat at such a stride, so all the words are scanned, or none.
    if (element_bytes % sizeof(GC_word))
        return descriptor ? tam_allocate(bytes, TAM_KIND_SCANNED)
                          : allocate_typed(bytes, (struct tam_layout){0});
    return allocate_typed(bytes, (struct tam_layout){.descriptor = descriptor,
                                                     .stride = element_bytes / sizeof(GC_word)});
}

enum { PREPARED_COUNT, PREPARED_BYTES, PREPARED_DESCRIPTOR };

static void check_prepared_size(const char *call, size_t bytes)
{
    if (bytes < sizeof(struct GC_calloc_typed_descr_s))
        tam_fatal("%s: %zu is not the size of struct GC_calloc_typed_descr_s", call, bytes);
}

int GC_calloc_prepare_explicitly_typed(struct GC_calloc_typed_descr_s *prepared, size_t own_bytes,
                                       size_t count, size_t element_bytes, GC_descr descriptor)
{
    check_prepared_size(__func__, own_bytes);
    *prepared = (struct GC_calloc_typed_descr_s){{[PREPARED_COUNT] = count,
                                                  [PREPARED_BYTES] = element_bytes,
                                                  [PREPARED_DESCRIPTOR] = descriptor}};
    return GC_array_bytes(count, element_bytes) < TAM_MAX_OBJECT;
}

void *GC_calloc_do_explicitly_typed(const struct GC_calloc_typed_descr_s *prepared,
                                    size_t own_bytes)
{
    check_prepared_size(__func__, own_bytes);
    return GC_calloc_explicitly_typed(prepared->opaque[PREPARED_COUNT],
                                      prepared->opaque[PREPARED_BYTES],
                                      prepared->opaque[PREPARED_DESCRIPTOR]);
}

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

// Such an object starts with a pointer to its closure, and the program gets what follows.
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
