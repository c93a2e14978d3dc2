/* Short pauses: the target, and a write barrier for where the kernel does not track writes.
   Include <tamis.h>. */
#ifndef TAMIS_PAUSES_H
#define TAMIS_PAUSES_H

#include "gc.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TAMIS_NO_PAUSE_TARGET UINT64_MAX

/* An automatic collection that would stop the program for longer than this marks while the program
   runs instead, in pauses that are a fraction of it. With 0, every one does. This is the setting
   that GC_set_time_limit changes, in nanoseconds. */
GC_API void tamis_set_pause_target(uint64_t ns);
GC_API uint64_t tamis_pause_target(void);

#define TAMIS_CARD_SHIFT 12

/* The fields are the collector's. Their layout is part of the ABI. */
struct tamis_cards {
    uintptr_t base;
    size_t bytes;
    uint8_t *cards;
};

/* Promises that, from now on, every pointer that the program stores in a scanned object goes
   through tamis_store or GC_ptr_store_and_dirty, or is followed by GC_end_stubborn_change. Only the
   object that a thread has just allocated is exempt, until the thread next allocates, collects or
   runs finalizers; one that was resized, or taken from a list of the program's, is not. The result
   is the same for all threads. */
GC_API const struct tamis_cards *tamis_use_barrier(void);

/* Stores a pointer in a word, which may be anywhere, and reports it. */
static inline void tamis_store(const struct tamis_cards *cards, void *place, const void *pointer)
{
    uintptr_t offset = (uintptr_t)place - cards->base;
    __builtin_memcpy(place, &pointer, sizeof pointer);
    if (offset < __atomic_load_n(&cards->bytes, __ATOMIC_RELAXED))
        __atomic_store_n(&cards->cards[offset >> TAMIS_CARD_SHIFT], 1, __ATOMIC_RELEASE);
    /* Until it has been reported, only this thread's own copy keeps its object alive. */
    __asm__ volatile("" : : "r"(pointer) : "memory");
}

#ifdef __cplusplus
}
#endif

#endif
