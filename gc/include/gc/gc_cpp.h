// Collected objects in C++.
//
//     class node : public gc { ... };          new node is collected
//     class file : public gc_cleanup { ... };  and its destructor runs when it is
//     new (UseGC) std::pair<node *, int>       any other type is collected on request
//
// `delete` works on the first two, and frees at once. Plain `new` of any other type still uses
// malloc, whose memory is not scanned unless the program links libtamis-malloc or libgccpp: keep
// pointers to collected objects out of it, or use the allocators of gc_allocator.h. Define
// GC_NAMESPACE to have these names in namespace boehmgc.
#ifndef GC_CPP_H
#define GC_CPP_H

#include "gc_new.h"

#ifdef GC_NAMESPACE
#define GC_NS_QUALIFY(name) boehmgc::name
namespace boehmgc
{
#else
#define GC_NS_QUALIFY(name) name
#endif

// The argument of a placement `new`.
enum GCPlacement {
    UseGC,           // Scanned and collected.
    NoGC,            // Scanned, and lasts until it is deleted.
    PointerFreeGC,   // Collected, but not scanned.
    PointerFreeNoGC, // Neither.
#ifndef GC_NAME_CONFLICT
    GC = UseGC,
#endif
};

inline void *GC_new_placed(size_t size, GCPlacement placement)
{
    if (placement == UseGC)
        return GC_checked_new(GC_MALLOC(size));
    if (placement == PointerFreeGC)
        return GC_checked_new(GC_MALLOC_ATOMIC(size));
    if (placement == PointerFreeNoGC)
        return GC_checked_new(GC_MALLOC_ATOMIC_UNCOLLECTABLE(size));
    return GC_checked_new(GC_MALLOC_UNCOLLECTABLE(size));
}

// A base for classes whose objects are collected. No destructor runs when one is.
class gc
{
  public:
    // clang-format off
    static void *operator new(size_t size) { return GC_new_placed(size, UseGC); }
    static void *operator new[](size_t size) { return GC_new_placed(size, UseGC); }
    static void operator delete(void *object) noexcept { GC_FREE(object); }
    static void operator delete[](void *array) noexcept { GC_FREE(array); }

    static void *operator new(size_t size, GCPlacement how) { return GC_new_placed(size, how); }
    static void *operator new[](size_t size, GCPlacement how) { return GC_new_placed(size, how); }
    static void operator delete(void *object, GCPlacement) noexcept { GC_FREE(object); }
    static void operator delete[](void *array, GCPlacement) noexcept { GC_FREE(array); }

    // Construction in given memory, which the operators above would otherwise hide.
    static void *operator new(size_t, void *memory) noexcept { return memory; }
    static void *operator new[](size_t, void *memory) noexcept { return memory; }
    static void operator delete(void *, void *) noexcept {}
    static void operator delete[](void *, void *) noexcept {}
    // clang-format on

#ifdef __cpp_aligned_new
    static void *operator new(size_t size, std::align_val_t alignment)
    {
        return GC_checked_new(GC_memalign(static_cast<size_t>(alignment), size));
    }
    static void *operator new[](size_t size, std::align_val_t alignment)
    {
        return operator new(size, alignment);
    }
    static void operator delete(void *object, std::align_val_t) noexcept
    {
        GC_free(GC_base(object));
    }
    static void operator delete[](void *array, std::align_val_t) noexcept
    {
        GC_free(GC_base(array));
    }
#endif
};

extern "C" {
typedef void (*GCCleanUpFunc)(void *object, void *data);
}

// A base for collected classes whose destructor is their finalizer, in the order of
// GC_register_finalizer_ignore_self. An object outside the heap is destroyed as usual.
class gc_cleanup : virtual public gc
{
  public:
    gc_cleanup()
    {
        watch();
    }
    gc_cleanup(const gc_cleanup &) : gc()
    {
        watch();
    }
    gc_cleanup &operator=(const gc_cleanup &) = default;

    virtual ~gc_cleanup()
    {
        if (void *block = GC_base(this))
            GC_register_finalizer_ignore_self(block, nullptr, nullptr, nullptr, nullptr);
    }

  private:
    // The finalizer gets an offset, because a pointer to this object would keep it alive.
    static void destroy(void *block, void *offset)
    {
        void *self = static_cast<char *>(block) + reinterpret_cast<GC_word>(offset);
        static_cast<gc_cleanup *>(self)->~gc_cleanup();
    }

    // A block has one finalizer. The first to claim it is the outermost object's, and is put back.
    void watch()
    {
        void *block = GC_base(this);
        if (!block)
            return;
        GC_word offset = reinterpret_cast<GC_word>(this) - reinterpret_cast<GC_word>(block);
        GC_finalization_proc first = nullptr;
        void *its_data = nullptr;
        GC_register_finalizer_ignore_self(block, destroy, reinterpret_cast<void *>(offset), &first,
                                          &its_data);
        if (first)
            GC_register_finalizer_ignore_self(block, first, its_data, nullptr, nullptr);
    }
};

#ifdef GC_NAMESPACE
} // namespace boehmgc
#endif

// Allocates an object of any type. If it is collected, cleanup(object, data) is its finalizer.
inline void *operator new(size_t size, GC_NS_QUALIFY(GCPlacement) placement,
                          GC_NS_QUALIFY(GCCleanUpFunc) cleanup = nullptr, void *data = nullptr)
{
    void *object = GC_new_placed(size, placement);
    if (cleanup)
        GC_REGISTER_FINALIZER_IGNORE_SELF(object, cleanup, data, nullptr, nullptr);
    return object;
}

inline void *operator new[](size_t size, GC_NS_QUALIFY(GCPlacement) placement,
                            GC_NS_QUALIFY(GCCleanUpFunc) cleanup = nullptr, void *data = nullptr)
{
    return operator new(size, placement, cleanup, data);
}

// These undo the two above when a constructor throws.
inline void operator delete(void *object, GC_NS_QUALIFY(GCPlacement),
                            GC_NS_QUALIFY(GCCleanUpFunc) cleanup, void *) noexcept
{
    if (cleanup)
        GC_REGISTER_FINALIZER_IGNORE_SELF(object, nullptr, nullptr, nullptr, nullptr);
    GC_FREE(object);
}

inline void operator delete[](void *array, GC_NS_QUALIFY(GCPlacement) placement,
                              GC_NS_QUALIFY(GCCleanUpFunc) cleanup, void *data) noexcept
{
    operator delete(array, placement, cleanup, data);
}

#endif
