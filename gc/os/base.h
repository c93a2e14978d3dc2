// Compiler vocabulary and arithmetic that every module uses.
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Meson's option `assertions` sets it.
#ifndef TAM_ASSERTIONS
#define TAM_ASSERTIONS 0
#endif

#define tam_likely(condition) __builtin_expect(!!(condition), 1)
#define tam_unlikely(condition) __builtin_expect(!!(condition), 0)

#define TAM_INLINE static inline __attribute__((always_inline))
#define TAM_NOINLINE __attribute__((noinline))
#define TAM_COLD __attribute__((cold, noinline))

// Each system's header defines:
//   TAM_HIDDEN             on a variable's declaration, so that other files reach it directly
//   TAM_PRINTF(at, first)  on a function that formats as C99's printf does
//   TAM_HOT_THREAD_LOCAL   as _Thread_local, for a variable of the fastest paths
//   TAM_OWN(variable)      the calling thread's instance of such a variable
//   tam_thread_token()     an address that no other living thread has
#ifdef _WIN32
#include "gc/os/windows/vocabulary.h"
#else
#include "gc/os/linux/vocabulary.h"
#endif

#define TAM_COUNT(array) (sizeof(array) / sizeof *(array))
#define TAM_KIB ((size_t)1 << 10)
#define TAM_MIB ((size_t)1 << 20)
#define TAM_GIB ((size_t)1 << 30)

// The step for fetching ahead. A processor with longer lines only gets some requests twice.
enum { TAM_CACHE_LINE = 64 };

// A word of the program's memory, whatever type was stored there.
typedef uintptr_t __attribute__((may_alias)) tam_word;

static_assert(sizeof(tam_word) == 8, "Tamis supports 64-bit targets only");

// For a variable that threads share, and that orders no other access.
#define tam_load_relaxed(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define tam_store_relaxed(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)

// Orders this thread's accesses as a signal handler, and so a collection, sees them.
TAM_INLINE void tam_compiler_barrier(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

TAM_INLINE size_t tam_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

TAM_INLINE size_t tam_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

TAM_INLINE size_t tam_saturating_sub(size_t a, size_t b)
{
    return a > b ? a - b : 0;
}

// The alignment is a power of two.
TAM_INLINE uintptr_t tam_align_down(uintptr_t value, size_t alignment)
{
    return value & ~(alignment - 1);
}

TAM_INLINE uintptr_t tam_align_up(uintptr_t value, size_t alignment)
{
    return tam_align_down(value + alignment - 1, alignment);
}

// SplitMix64: any state will do as a seed.
TAM_INLINE uint64_t tam_random(uint64_t *state)
{
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

// One step of a checksum, for telling whether memory has changed.
TAM_INLINE uint64_t tam_digest_word(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ digest >> 32;
}
