// Part of gc_cpp.h and gc_allocator.h: how C++ code learns that memory is exhausted.
#ifndef GC_NEW_H
#define GC_NEW_H

#include "gc.h"

#include <new>

#ifndef GC_NOEXCEPT
#define GC_NOEXCEPT noexcept
#endif

#if defined(GC_NEW_ABORTS_ON_OOM) || !defined(__cpp_exceptions)
#define GC_NEW_FAILED() GC_abort_on_oom()
#else
#define GC_NEW_FAILED() throw std::bad_alloc()
#endif

// Passes an allocator's result on, unless it is null. Then it throws std::bad_alloc, or ends the
// process if exceptions are off or GC_NEW_ABORTS_ON_OOM is defined.
inline void *GC_checked_new(void *object)
{
    if (!object)
        GC_NEW_FAILED();
    return object;
}

#define GC_OP_NEW_OOM_CHECK(object) ((void)GC_checked_new(object))

#endif
