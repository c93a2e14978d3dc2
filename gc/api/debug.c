// The debugging allocators, and leak finding.
#include "gc/alloc/attributes.h"
#include "gc/alloc/free.h"
#include "gc/api/accessors.h"
#include "gc/api/kind.h"
#include "gc/heap/large.h"
#include "gc/inspect/guards.h"
#include "gc/mark/displacement.h"
#include "gc/os/lock.h"
#include "gc/os/message.h"
#include "gc/process/init.h"
#include "gc/weak/finalizers.h"

#include <errno.h>
#include <gc/gc_gcj.h>
#include <string.h>
#include <wchar.h>

const size_t GC_debug_header_size = TAM_GUARD_HEADER;

size_t GC_get_debug_header_size(void)
{
    return TAM_GUARD_HEADER;
}

TAM_ACCESSORS(int, find_leak, GC_find_leak)

void GC_register_describe_type_fn(int kind, GC_describe_type_fn describe)
{
    unsigned checked = tam_checked_kind(__func__, kind);
    TAM_LOCK_SCOPE();
    tam_kinds[checked].describe = describe;
}

void GC_debug_register_displacement(size_t offset)
{
    GC_register_displacement(offset);
    GC_register_displacement(offset + TAM_GUARD_HEADER);
}

// NULL if memory is exhausted.
static void *try_allocate(size_t bytes, unsigned kind, const char *file, int line)
{
    size_t total = tam_min(bytes, TAM_MAX_OBJECT) + TAM_GUARD_OVERHEAD;
    char *begin = tam_take(total + tam_padding, kind);
    if (!begin && !(begin = tam_try_allocate(&(struct tam_request){.bytes = total, .kind = kind})))
        return NULL;
    TAM_LOCK_SCOPE();
    tam_displacement_register(TAM_GUARD_HEADER);
    tam_guards_write(begin, bytes, file, line);
    return begin + TAM_GUARD_HEADER;
}

static void *allocate(size_t bytes, unsigned kind, const char *file, int line)
{
    void *contents = try_allocate(bytes, kind, file, line);
    return contents ? contents : tam_out_of_memory(bytes);
}

#define ALLOCATOR(name, kind)                                                                      \
    void *name(size_t bytes, const char *file, int line)                                           \
    {                                                                                              \
        return allocate(bytes, kind, file, line);                                                  \
    }

ALLOCATOR(GC_debug_malloc, TAM_KIND_SCANNED)
ALLOCATOR(GC_debug_malloc_ignore_off_page, TAM_KIND_SCANNED)
ALLOCATOR(GC_debug_malloc_stubborn, TAM_KIND_SCANNED)
ALLOCATOR(GC_debug_malloc_atomic, TAM_KIND_LEAF)
ALLOCATOR(GC_debug_malloc_atomic_ignore_off_page, TAM_KIND_LEAF)
ALLOCATOR(GC_debug_malloc_uncollectable, TAM_KIND_UNCOLLECTABLE_SCANNED)
ALLOCATOR(GC_debug_malloc_atomic_uncollectable, TAM_KIND_UNCOLLECTABLE_LEAF)

void *GC_debug_malloc_replacement(size_t bytes)
{
    return allocate(bytes, TAM_KIND_SCANNED, NULL, 0);
}

void *GC_debug_malloc_uncollectable_replacement(size_t bytes)
{
    return allocate(bytes, TAM_KIND_UNCOLLECTABLE_SCANNED, NULL, 0);
}

void *GC_debug_generic_or_special_malloc(size_t bytes, int kind, const char *file, int line)
{
    unsigned checked = tam_checked_kind(__func__, kind);
    // A typed object's layout lies where the last seal would.
    return allocate(bytes, checked == TAM_KIND_TYPED ? TAM_KIND_SCANNED : checked, file, line);
}

void *GC_debug_generic_malloc(size_t bytes, int kind, const char *file, int line)
    __attribute__((alias("GC_debug_generic_or_special_malloc")));

void *GC_debug_gcj_malloc(size_t bytes, void *type, const char *file, int line)
{
    if (!GC_gcj_debug_kind)
        tam_fatal("GC_debug_gcj_malloc: call GC_init_gcj_malloc first");
    void **contents =
        allocate(tam_max(bytes, sizeof type), (unsigned)GC_gcj_debug_kind, file, line);
    if (contents)
        *contents = type;
    return contents;
}

static void *copy_text(const void *text, size_t length, size_t unit, const char *file, int line)
{
    char *copy = allocate((length + 1) * unit, TAM_KIND_LEAF, file, line);
    if (!copy)
        return NULL;
    memset(copy + length * unit, 0, unit);
    return memcpy(copy, text, length * unit);
}

char *GC_debug_strdup(const char *text, const char *file, int line)
{
    return text ? copy_text(text, strlen(text), 1, file, line) : NULL;
}

char *GC_debug_strndup(const char *text, size_t most, const char *file, int line)
{
    return copy_text(text, strnlen(text, most), 1, file, line);
}

wchar_t *GC_debug_wcsdup(const wchar_t *text, const char *file, int line)
{
    return copy_text(text, wcslen(text), sizeof *text, file, line);
}

// The object whose contents start at the pointer, with its guards checked. A plain object will do,
// as there is no debugging form of GC_memalign. If there is neither, says so.
static struct tam_object checked_object(const char *call, const char *pointer)
{
    TAM_LOCK_SCOPE();
    struct tam_object object = tam_object_at(pointer);
    if (!object.begin || !tam_guards_present(object))
        return tam_check_passed_to(call, pointer) ? tam_object_starting_at(pointer)
                                                  : (struct tam_object){0};
    tam_guards_check(object);
    if (pointer == object.begin + TAM_GUARD_HEADER)
        return object;
    tam_complain("%s(%p) ignored: the contents of that object start at %p", call,
                 (const void *)pointer, (void *)(object.begin + TAM_GUARD_HEADER));
    return (struct tam_object){0};
}

static void release(struct tam_object object, void *contents)
{
    tam_lock(&tam_collector_lock);
    tam_guards_erase(object);
    tam_finalizers_swap(contents, TAM_ORDER_NONE, &(struct tam_finalizer){0});
    tam_unlock(&tam_collector_lock);
    tam_free(object.begin);
}

static void wipe_and_free(const char *call, void *pointer, size_t wiped_bytes)
{
    if (!pointer)
        return;
    struct tam_object object = checked_object(call, pointer);
    if (pointer == object.begin) {
        GC_freezero(pointer, wiped_bytes);
    } else if (object.begin) {
        tam_wipe(pointer, tam_min(wiped_bytes, ((struct tam_guard_header *)object.begin)->bytes));
        release(object, pointer);
    }
}

void GC_debug_free(void *pointer)
{
    wipe_and_free(__func__, pointer, 0);
}

void GC_debug_freezero(void *pointer, size_t bytes)
{
    wipe_and_free(__func__, pointer, bytes);
}

// It always moves, so that a program which goes on using the old pointer fails soon.
void *GC_debug_realloc(void *pointer, size_t bytes, const char *file, int line)
{
    if (!pointer)
        return allocate(bytes, TAM_KIND_SCANNED, file, line);
    struct tam_object object = checked_object(__func__, pointer);
    if (!object.begin) {
        errno = EINVAL;
        return NULL;
    }
    if (pointer == object.begin)
        return GC_realloc(pointer, bytes);
    void *copy = NULL;
    if (bytes) {
        if (!(copy = allocate(bytes, tam_object_kind(object), file, line)))
            return NULL;
        memcpy(copy, pointer, tam_min(bytes, ((struct tam_guard_header *)object.begin)->bytes));
    }
    release(object, pointer);
    return copy;
}

void *GC_debug_realloc_replacement(void *pointer, size_t bytes)
{
    return GC_debug_realloc(pointer, bytes, NULL, 0);
}

void *GC_debug_reallocf(void *pointer, size_t bytes, const char *file, int line)
{
    void *resized = GC_debug_realloc(pointer, bytes, file, line);
    if (!resized && bytes && tam_object_base(pointer))
        GC_debug_free(pointer);
    return resized;
}

void *GC_debug_reallocf_replacement(void *pointer, size_t bytes)
{
    return GC_debug_reallocf(pointer, bytes, NULL, 0);
}

// The callback gets the address that was registered, wherever in its object that is.
int GC_debug_toggleref_add(void *object, int is_strong)
{
    return GC_toggleref_add(object, is_strong);
}

// A finalizer may be registered on any address in its object, and is called with that address.
#define REGISTRAR(order)                                                                           \
    void GC_debug_register_finalizer##order(void *object, GC_finalization_proc function,           \
                                            void *data, GC_finalization_proc *old_function,        \
                                            void **old_data)                                       \
    {                                                                                              \
        GC_register_finalizer##order(object, function, data, old_function, old_data);              \
    }

REGISTRAR()
REGISTRAR(_ignore_self)
REGISTRAR(_no_order)
REGISTRAR(_unreachable)
