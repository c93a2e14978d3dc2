// libgccpp: the global `new`, with memory that is scanned and lasts until it is deleted.
//
// The C++ runtime's other forms call the first four. Those that follow are here because a program
// may have been linked against them in Boehm's library, or because the compiler asks for them.
#include <gc.h>
#include <gc/tamis_pool.h>

#include <new>

template <class Allocator> static void *insist(Allocator allocate)
{
    for (;;) {
        if (void *object = allocate())
            return object;
        std::new_handler handler = std::get_new_handler();
        if (!handler)
            throw std::bad_alloc();
        handler();
    }
}

void *operator new(size_t bytes)
{
    return insist([=] { return GC_malloc_uncollectable(bytes); });
}

// Also for an object from `new (UseGC)`.
void operator delete(void *object) noexcept
{
    GC_free(object);
}

// The heap aligns only objects that can be collected.
void *operator new(size_t bytes, std::align_val_t alignment)
{
    return insist([=] { return tamis_pool_alloc_aligned(static_cast<size_t>(alignment), bytes); });
}

void operator delete(void *object, std::align_val_t) noexcept
{
    if (GC_base(object))
        GC_free(object);
    else
        tamis_pool_free(object);
}

void *operator new[](size_t bytes)
{
    return operator new(bytes);
}

void operator delete[](void *array) noexcept
{
    operator delete(array);
}

void operator delete(void *object, size_t) noexcept
{
    operator delete(object);
}

void operator delete[](void *array, size_t) noexcept
{
    operator delete[](array);
}

void operator delete(void *object, size_t, std::align_val_t alignment) noexcept
{
    operator delete(object, alignment);
}
