// Allocators for standard containers that hold pointers to collected objects.
//
//   gc_allocator<T>         The storage is collected, so the container must itself be in scanned
//                           memory: on a stack, in static data or in a collected object.
//   traceable_allocator<T>  The storage is a root until the container frees it, wherever that is.
#ifndef GC_ALLOCATOR_H
#define GC_ALLOCATOR_H

#include "gc_new.h"

#include <memory>
#include <type_traits>
#include <utility>

struct GC_true_type {
};
struct GC_false_type {
};

// gc_allocator's arrays of a pointer-free type are not scanned. Numbers are such types.
template <class T> struct GC_type_traits {
    typename std::conditional<std::is_arithmetic<T>::value, GC_true_type, GC_false_type>::type
        GC_is_ptr_free;
};

// Says, at global scope, that another type holds no pointers.
#define GC_DECLARE_PTRFREE(...)                                                                    \
    template <> struct GC_type_traits<__VA_ARGS__> {                                               \
        GC_true_type GC_is_ptr_free;                                                               \
    }

// All of an allocator but allocation. It has no state, so any two of one family are equal.
template <template <class> class Family, class T> class GC_allocator_base
{
  public:
    using value_type = T;
    using pointer = T *;
    using const_pointer = const T *;
    using reference = typename std::add_lvalue_reference<T>::type;
    using const_reference = typename std::add_lvalue_reference<const T>::type;
    using size_type = size_t;
    using difference_type = ptrdiff_t;

    template <class U> struct rebind {
        using other = Family<U>;
    };

    void deallocate(T *array, size_t) noexcept
    {
        if (is_over_aligned())
            GC_free(GC_base(array));
        else
            GC_FREE(array);
    }

    size_t max_size() const noexcept
    {
        return static_cast<size_t>(__PTRDIFF_MAX__) / sizeof(T);
    }

    template <class U> U *address(U &object) const noexcept
    {
        return std::addressof(object);
    }

    template <class U, class... Arguments> void construct(U *place, Arguments &&...arguments)
    {
        void *memory = const_cast<void *>(static_cast<const volatile void *>(place));
        ::new (memory) U(std::forward<Arguments>(arguments)...);
    }

    template <class U> void destroy(U *object)
    {
        object->~U();
    }

    template <class U> bool operator==(const GC_allocator_base<Family, U> &) const noexcept
    {
        return true;
    }

    template <class U> bool operator!=(const GC_allocator_base<Family, U> &) const noexcept
    {
        return false;
    }

  protected:
    static constexpr bool is_over_aligned()
    {
        return alignof(T) > 2 * sizeof(GC_word);
    }

    static T *allocate_collected(size_t count)
    {
        using answer = decltype(GC_type_traits<T>::GC_is_ptr_free);
        size_t size = GC_array_bytes(count, sizeof(T));
        void *array = is_over_aligned()                           ? GC_memalign(alignof(T), size)
                      : std::is_same<answer, GC_true_type>::value ? GC_MALLOC_ATOMIC(size)
                                                                  : GC_MALLOC(size);
        return static_cast<T *>(GC_checked_new(array));
    }
};

template <class T> class gc_allocator : public GC_allocator_base<gc_allocator, T>
{
  public:
    constexpr gc_allocator() noexcept
    {
    }
    template <class U> constexpr gc_allocator(const gc_allocator<U> &) noexcept
    {
    }

    T *allocate(size_t count, const void * = nullptr)
    {
        return this->allocate_collected(count);
    }
};

// A separate type that behaves as gc_allocator does.
template <class T>
class gc_allocator_ignore_off_page : public GC_allocator_base<gc_allocator_ignore_off_page, T>
{
  public:
    constexpr gc_allocator_ignore_off_page() noexcept
    {
    }
    template <class U>
    constexpr gc_allocator_ignore_off_page(const gc_allocator_ignore_off_page<U> &) noexcept
    {
    }

    T *allocate(size_t count, const void * = nullptr)
    {
        return this->allocate_collected(count);
    }
};

template <class T> class traceable_allocator : public GC_allocator_base<traceable_allocator, T>
{
  public:
    constexpr traceable_allocator() noexcept
    {
    }
    template <class U> constexpr traceable_allocator(const traceable_allocator<U> &) noexcept
    {
    }

    T *allocate(size_t count, const void * = nullptr)
    {
        static_assert(!traceable_allocator::is_over_aligned(),
                      "uncollectable objects are aligned to 16 bytes");
        size_t size = GC_array_bytes(count, sizeof(T));
        return static_cast<T *>(GC_checked_new(GC_MALLOC_UNCOLLECTABLE(size)));
    }
};

#endif
