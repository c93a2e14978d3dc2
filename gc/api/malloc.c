// Allocating, resizing and freeing.
#include "gc/alloc/attributes.h"
#include "gc/alloc/free.h"
#include "gc/alloc/resize.h"
#include "gc/api/kind.h"
#include "gc/os/memory.h"
#include "gc/os/message.h"
#include "gc/process/init.h"

#include <errno.h>
#include <gc/gc_inline.h>
#include <string.h>
#include <wchar.h>

// Each fast path takes as few cache lines as it can.
#define HOT __attribute__((aligned(64)))

HOT void *GC_malloc(size_t bytes)
{
    return tam_allocate_for_caller(bytes, TAM_KIND_SCANNED);
}

HOT void *GC_malloc_atomic(size_t bytes)
{
    return tam_allocate_for_caller(bytes, TAM_KIND_LEAF);
}

// There is no blacklist to work around. The inline allocator relies on these to ignore their sites.
HOT void *GC_malloc_ignore_off_page(size_t bytes)
{
    return tam_allocate(bytes, TAM_KIND_SCANNED);
}

HOT void *GC_malloc_atomic_ignore_off_page(size_t bytes)
{
    return tam_allocate(bytes, TAM_KIND_LEAF);
}

void *GC_malloc_stubborn(size_t bytes)
{
    return tam_allocate(bytes, TAM_KIND_SCANNED);
}

void *GC_malloc_uncollectable(size_t bytes)
{
    return tam_allocate(bytes, TAM_KIND_UNCOLLECTABLE_SCANNED);
}

void *GC_malloc_atomic_uncollectable(size_t bytes)
{
    return tam_allocate(bytes, TAM_KIND_UNCOLLECTABLE_LEAF);
}

struct tamis_allocator *tamis_my_allocator(void)
{
    tam_ensure_initialized();
    tam_cache_ensure_open();
    tam_cache_mine();
    return tam_my_allocator;
}

// The symbol that programs built against 0.1.0 call. Their inline code, which expects free lists,
// finds every list empty here and so calls GC_malloc.
GC_API const void *tam_first_allocator(void) __asm__("tamis_my_allocator");
const void *tam_first_allocator(void)
{
    static const char empty[2 * 48 * 16 + 16];
    return empty;
}

void *GC_malloc_kind(size_t bytes, int kind)
{
    return tam_allocate(bytes, tam_checked_kind("cannot allocate", kind)); // It has many names.
}

#define SAME_AS_MALLOC_KIND __attribute__((alias("GC_malloc_kind")))

void *GC_malloc_kind_global(size_t bytes, int kind) SAME_AS_MALLOC_KIND;
void *GC_generic_malloc(size_t bytes, int kind) SAME_AS_MALLOC_KIND;
void *GC_generic_malloc_ignore_off_page(size_t bytes, int kind) SAME_AS_MALLOC_KIND;
void *GC_generic_or_special_malloc(size_t bytes, int kind) SAME_AS_MALLOC_KIND;

void *GC_generic_malloc_uncollectable(size_t bytes, int kind)
{
    void *object = tam_allocate(bytes, tam_checked_kind(__func__, kind));
    if (object)
        tam_attributes_set(object, tam_attributes_of(tam_object_starting_at(object)) &
                                       ~(unsigned)TAMIS_COLLECTABLE);
    return object;
}

void GC_generic_malloc_many(size_t bytes, int kind, void **list)
{
    tam_allocate_many(bytes, tam_checked_kind(__func__, kind), list);
}

void *GC_malloc_many(size_t bytes)
{
    tam_ensure_initialized();
    void *list;
    tam_allocate_many(tam_padded(bytes), TAM_KIND_SCANNED, &list);
    return list;
}

static bool is_power_of_two(size_t number)
{
    return number && !(number & (number - 1));
}

void *GC_memalign(size_t alignment, size_t bytes)
{
    if (alignment <= TAM_GRANULE)
        return tam_allocate(bytes, TAM_KIND_SCANNED);
    if (!is_power_of_two(alignment)) {
        errno = EINVAL;
        return NULL;
    }
    void *object = tam_allocate_aligned(bytes, alignment);
    return (uintptr_t)object & (alignment - 1) ? NULL
                                               : object; // The program's callback cannot know it.
}

int GC_posix_memalign(void **result, size_t alignment, size_t bytes)
{
    if (!is_power_of_two(alignment) || alignment < sizeof(void *))
        return EINVAL;
    void *object = GC_memalign(alignment, bytes);
    if (!object)
        return ENOMEM;
    GC_ptr_store_and_dirty((void *)result, object);
    return 0;
}

void *GC_valloc(size_t bytes)
{
    return GC_memalign(tam_os_page_size(), bytes);
}

void *GC_pvalloc(size_t bytes)
{
    return GC_valloc(tam_align_up(tam_min(bytes, SIZE_MAX / 2), tam_os_page_size()));
}

TAM_INLINE char *copy_text(const char *text, size_t length)
{
    char *copy = tam_allocate_for_caller(length + 1, TAM_KIND_LEAF);
    if (!copy)
        return NULL;
    tam_copy(copy, text, length);
    copy[length] = 0;
    return copy;
}

char *GC_strdup(const char *text)
{
    return text ? copy_text(text, strlen(text)) : NULL;
}

char *GC_strndup(const char *text, size_t most)
{
    return copy_text(text, strnlen(text, most));
}

wchar_t *GC_wcsdup(const wchar_t *text)
{
    size_t bytes = (wcslen(text) + 1) * sizeof *text;
    wchar_t *copy = tam_allocate(bytes, TAM_KIND_LEAF);
    return copy ? memcpy(copy, text, bytes) : NULL;
}

HOT void GC_free(void *pointer)
{
    if (pointer && tam_check_passed_to("GC_free", pointer))
        tam_free(pointer);
}

void *GC_realloc(void *pointer, size_t bytes)
{
    if (!pointer)
        return tam_allocate_for_caller(bytes, TAM_KIND_SCANNED);
    // A vector that is appended to may be long unused. Its copy need not wait for its state.
    __builtin_prefetch(pointer);
    __builtin_prefetch((char *)pointer + tam_min(bytes / 4, TAM_CACHE_LINE));
    if (tam_unlikely(!tam_check_passed_to("GC_realloc", pointer))) {
        errno = EINVAL;
        return NULL;
    }
    if (tam_likely(bytes))
        return tam_reallocate(pointer, bytes);
    GC_free(pointer);
    return NULL;
}

void *GC_reallocf(void *pointer, size_t bytes)
{
    void *resized = GC_realloc(pointer, bytes);
    if (!resized && bytes && pointer && tam_object_base(pointer) == pointer)
        GC_free(pointer);
    return resized;
}

void GC_freezero(void *pointer, size_t bytes)
{
    if (!pointer || !tam_check_passed_to(__func__, pointer))
        return;
    struct tam_object object = tam_object_starting_at(pointer);
    tam_wipe(pointer, tam_min(bytes, object.page->kind == TAM_KIND_TYPED ? tam_capacity(object)
                                                                         : object.bytes));
    tam_free(pointer);
}
