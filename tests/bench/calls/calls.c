#define GC_THREADS
#include "calls.h"

#include <gc.h>
#include <gc/gc_disclaim.h>
#include <gc/gc_gcj.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

static GC_descr layout;
static int custom_kind;
static GC_word gcj_type[2] = {0, 2 * sizeof(GC_word) | GC_DS_LENGTH};

static void finalize(void *object, void *data)
{
    (void)object, (void)data;
}

static const struct GC_finalizer_closure closure = {finalize, NULL};

static void *identity(void *argument)
{
    return argument;
}

void prepare_calls(void)
{
    GC_word bitmap = 1;
    layout = GC_make_descriptor(&bitmap, 2);
    custom_kind = (int)GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, 1, 1);
    GC_init_gcj_malloc(GC_GCJ_RESERVED_MARK_PROC_INDEX, NULL);
    GC_init_finalized_malloc();
}

// Batches are timed by the object, since each collector chooses their length.
static void *take_from_batch(struct fixture *f, int generic)
{
    if (!f->batch && generic)
        GC_generic_malloc_many(f->size, GC_I_NORMAL, &f->batch);
    else if (!f->batch)
        f->batch = GC_malloc_many(f->size);
    void *object = f->batch;
    f->batch = GC_NEXT(object);
    GC_NEXT(object) = NULL;
    return object;
}

#define KEEP(value) GC_reachable_here(value)
#define INSIDE (f->object + f->size - 1)

// A name with "_and_" is a call timed together with the one that undoes it.
// clang-format off
#define EACH_CALL(X)                                                                               \
    X(GARBAGE, malloc, KEEP(GC_malloc(f->size)))                                                   \
    X(GARBAGE, malloc_atomic, KEEP(GC_malloc_atomic(f->size)))                                     \
    X(GARBAGE, malloc_ignore_off_page, KEEP(GC_malloc_ignore_off_page(f->size)))                   \
    X(GARBAGE, malloc_atomic_ignore_off_page, KEEP(GC_malloc_atomic_ignore_off_page(f->size)))     \
    X(GARBAGE, malloc_kind, KEEP(GC_malloc_kind(f->size, GC_I_NORMAL)))                            \
    X(GARBAGE, malloc_kind_global, KEEP(GC_malloc_kind_global(f->size, GC_I_NORMAL)))              \
    X(GARBAGE, generic_malloc, KEEP(GC_generic_malloc(f->size, custom_kind)))                      \
    X(GARBAGE, generic_or_special_malloc, KEEP(GC_generic_or_special_malloc(f->size, GC_I_NORMAL)))\
    X(GARBAGE, malloc_many, KEEP(take_from_batch(f, 0)))                                           \
    X(GARBAGE, generic_malloc_many, KEEP(take_from_batch(f, 1)))                                   \
    X(GARBAGE, memalign, KEEP(GC_memalign(64, f->size)))                                           \
    X(GARBAGE, posix_memalign, KEEP(GC_posix_memalign(&f->roots[0], 64, f->size)))                 \
    X(GARBAGE, strdup, KEEP(GC_strdup(f->text)))                                                   \
    X(GARBAGE, strndup, KEEP(GC_strndup(f->text, f->size)))                                        \
    X(GARBAGE, realloc, KEEP(GC_realloc(GC_malloc(f->size / 4), f->size)))                         \
    X(GARBAGE, malloc_explicitly_typed, KEEP(GC_malloc_explicitly_typed(f->size, layout)))         \
    X(GARBAGE, calloc_explicitly_typed, KEEP(GC_calloc_explicitly_typed(f->size / 16, 16, layout)))\
    X(GARBAGE, gcj_malloc, KEEP(GC_gcj_malloc(f->size, gcj_type)))                                 \
    X(GARBAGE, finalized_malloc, KEEP(GC_finalized_malloc(f->size, &closure)))                     \
    X(DEBUGGING, debug_malloc, KEEP(GC_debug_malloc(f->size, GC_EXTRAS)))                          \
    X(DEBUGGING, debug_malloc_atomic, KEEP(GC_debug_malloc_atomic(f->size, GC_EXTRAS)))            \
    X(SIZED, malloc_and_free, GC_free(GC_malloc(f->size)))                                         \
    X(SIZED, malloc_atomic_and_free, GC_free(GC_malloc_atomic(f->size)))                           \
    X(SIZED, malloc_uncollectable_and_free, GC_free(GC_malloc_uncollectable(f->size)))             \
    X(SIZED, malloc_atomic_uncollectable_and_free,                                                 \
      GC_free(GC_malloc_atomic_uncollectable(f->size)))                                            \
    X(SIZED, base, KEEP(GC_base(INSIDE)))                                                          \
    X(SIZED, size, KEEP(GC_size(f->object)))                                                       \
    X(SIZED, is_heap_ptr, KEEP(GC_is_heap_ptr(INSIDE)))                                            \
    X(SIZED, get_kind_and_size, KEEP(GC_get_kind_and_size(f->object, NULL)))                       \
    X(SIZED, same_obj, KEEP(GC_same_obj(f->object, INSIDE)))                                       \
    X(SIZED, is_visible, KEEP(GC_is_visible(f->object)))                                           \
    X(SIZED, is_valid_displacement, KEEP(GC_is_valid_displacement(f->object)))                     \
    X(UNSIZED, register_finalizer_and_remove,                                                      \
      GC_register_finalizer(f->object, finalize, NULL, NULL, NULL);                                \
      GC_register_finalizer(f->object, NULL, NULL, NULL, NULL))                                    \
    X(UNSIZED, register_link_and_unregister,                                                       \
      GC_general_register_disappearing_link(&f->links[0], f->object);                              \
      GC_unregister_disappearing_link(&f->links[0]))                                               \
    X(UNSIZED, register_link_and_move_and_unregister,                                              \
      GC_general_register_disappearing_link(&f->links[0], f->object);                              \
      GC_move_disappearing_link(&f->links[0], &f->links[1]);                                       \
      GC_unregister_disappearing_link(&f->links[1]))                                               \
    X(UNSIZED, register_long_link_and_unregister,                                                  \
      GC_register_long_link(&f->links[0], f->object); GC_unregister_long_link(&f->links[0]))       \
    X(UNSIZED, add_roots_and_remove,                                                               \
      GC_add_roots(f->roots, f->roots + 8); GC_remove_roots(f->roots, f->roots + 8))               \
    X(UNSIZED, disable_and_enable, GC_disable(); GC_enable())                                      \
    X(UNSIZED, call_with_alloc_lock, KEEP(GC_call_with_alloc_lock(identity, f)))                   \
    X(UNSIZED, do_blocking, KEEP(GC_do_blocking(identity, f)))                                     \
    X(UNSIZED, thread_is_registered, KEEP(GC_thread_is_registered()))                              \
    X(UNSIZED, get_my_stackbottom, KEEP(GC_get_my_stackbottom(&(struct GC_stack_base){0})))        \
    X(UNSIZED, should_invoke_finalizers, KEEP(GC_should_invoke_finalizers()))                      \
    X(UNSIZED, invoke_finalizers, KEEP(GC_invoke_finalizers()))                                    \
    X(UNSIZED, get_gc_no, KEEP(GC_get_gc_no()))                                                    \
    X(UNSIZED, get_heap_size, KEEP(GC_get_heap_size()))                                            \
    X(UNSIZED, get_free_bytes, KEEP(GC_get_free_bytes()))                                          \
    X(UNSIZED, get_unmapped_bytes, KEEP(GC_get_unmapped_bytes()))                                  \
    X(UNSIZED, get_bytes_since_gc, KEEP(GC_get_bytes_since_gc()))                                  \
    X(UNSIZED, get_total_bytes, KEEP(GC_get_total_bytes()))                                        \
    X(UNSIZED, get_memory_use, KEEP(GC_get_memory_use()))                                          \
    X(UNSIZED, get_heap_usage_safe, GC_word all; GC_get_heap_usage_safe(&all, &all, &all, &all, &all))\
    X(UNSIZED, get_prof_stats, struct GC_prof_stats_s all; KEEP(GC_get_prof_stats(&all, sizeof all)))

#define DEFINE_LOOP(sort, name, ...)                                                               \
    static void repeat_##name(struct fixture *f, size_t count)                                     \
    {                                                                                              \
        (void)f;                                                                                   \
        while (count--) {                                                                          \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    }
#define DESCRIBE(sort, name, ...) {"GC_" #name, sort, repeat_##name},

EACH_CALL(DEFINE_LOOP)
const struct call calls[] = {EACH_CALL(DESCRIBE) {0}};
// clang-format on
