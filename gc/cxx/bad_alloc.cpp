// libgctba, and part of libgccpp: what code compiled with Boehm's gc_cpp.h calls when memory is
// exhausted. Tamis's own headers throw for themselves.
#include <new>

[[noreturn]] void GC_throw_bad_alloc()
{
    throw std::bad_alloc();
}
