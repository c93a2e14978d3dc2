// Exhausts the heap through each allocator, with a callback that throws.
#include "tests/support/batch.h"

#include <new>

static slot objects[20000];

static void *throw_bad_alloc(size_t)
{
    throw std::bad_alloc();
}

static void check_throws(void *(*allocate)(size_t), size_t bytes)
{
    try {
        for (slot &object : objects)
            object = allocate(bytes);
        fail("the heap passed its limit");
    } catch (const std::bad_alloc &) {
        drop(objects, sizeof objects / sizeof *objects);
    }
    control();
}

int main()
{
    GC_set_max_heap_size(16 * MIB);
    GC_set_warn_proc(GC_ignore_warn_proc);
    GC_set_oom_fn(throw_bad_alloc);
    for (size_t bytes = 1000; bytes < MIB; bytes *= 100) {
        check_throws(GC_malloc, bytes);
        check_throws(GC_malloc_atomic, bytes);
        check_throws(GC_debug_malloc_replacement, bytes);
        check_throws([](size_t size) { return GC_realloc(GC_malloc(1), size); }, bytes);
    }
}
