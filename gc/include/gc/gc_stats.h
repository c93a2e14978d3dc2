// Part of gc.h: statistics. Sizes are in bytes, and counters wrap around.
#ifndef GC_STATS_H
#define GC_STATS_H

#include "gc_config_macros.h"

GC_BEGIN_DECLS

// The number of collections so far.
GC_API GC_word GC_gc_no;
GC_API GC_word GC_get_gc_no(void);

// The heap's size, and the part of it in wholly free blocks. Both leave out unmapped memory.
GC_API size_t GC_get_heap_size(void);
GC_API size_t GC_get_free_bytes(void);
// Heap memory that has been given back to the system.
GC_API size_t GC_get_unmapped_bytes(void);
// The size of the blocks that hold at least one object.
GC_API size_t GC_get_memory_use(void);
// All that the collector has mapped, its own tables included.
GC_API size_t GC_get_obtained_from_os_bytes(void);

// Allocated since the last collection, and since the start.
GC_API size_t GC_get_bytes_since_gc(void);
GC_API size_t GC_get_total_bytes(void);
// Given to GC_free since the last collection.
GC_API size_t GC_get_expl_freed_bytes_since_gc(void);

// Add to the counts of bytes allocated and freed since the last collection.
GC_API void GC_incr_bytes_allocd(size_t bytes);
GC_API void GC_incr_bytes_freed(size_t bytes);

// Heap memory that the program manages by hand, such as uncollectable objects.
GC_API GC_word GC_non_gc_bytes;
GC_API void GC_set_non_gc_bytes(GC_word bytes);
GC_API GC_word GC_get_non_gc_bytes(void);

// Five of the figures above, taken at one instant. Any of the pointers may be NULL.
GC_API void GC_get_heap_usage_safe(GC_word *heap_size, GC_word *free_bytes, GC_word *unmapped_bytes,
                                   GC_word *bytes_since_gc, GC_word *total_bytes);

struct GC_prof_stats_s {
    GC_word heapsize_full;             // The heap, unmapped memory included.
    GC_word free_bytes_full;           // Its free blocks, unmapped memory included.
    GC_word unmapped_bytes;            // As GC_get_unmapped_bytes.
    GC_word bytes_allocd_since_gc;     // As GC_get_bytes_since_gc.
    GC_word allocd_bytes_before_gc;    // Allocated up to the last collection.
    GC_word non_gc_bytes;              // As GC_get_non_gc_bytes.
    GC_word gc_no;                     // As GC_get_gc_no.
    GC_word markers_m1;                // As GC_get_parallel.
    GC_word bytes_reclaimed_since_gc;  // Roughly what the last collection freed.
    GC_word reclaimed_bytes_before_gc; // Roughly what the earlier ones freed.
    GC_word expl_freed_bytes_since_gc; // As GC_get_expl_freed_bytes_since_gc.
    GC_word obtained_from_os_bytes;    // As GC_get_obtained_from_os_bytes.
};

// Fills the first `size` bytes of the structure, with all ones past the fields that the library
// knows. Returns the number of bytes that hold figures.
GC_API size_t GC_get_prof_stats(struct GC_prof_stats_s *stats, size_t size);
// The same for a caller that holds the lock.
GC_API size_t GC_get_prof_stats_unsafe(struct GC_prof_stats_s *stats, size_t size);

// The size to which a small request is rounded, or (size_t)-1 if the request is not a small one.
GC_API size_t GC_get_size_map_at(int request);

// The first call starts a count of milliseconds spent in full collections; the second reads it.
GC_API void GC_start_performance_measurement(void);
GC_API unsigned long GC_get_full_gc_total_time(void);
// The nanoseconds that the count leaves over.
GC_API unsigned long GC_get_full_gc_total_ns_frac(void);
// Since the same start: the marking that threads were stopped for, in milliseconds, and its mean
// for one pause.
GC_API unsigned long GC_get_stopped_mark_total_time(void);
GC_API unsigned long GC_get_avg_stopped_mark_time_ns(void);

GC_END_DECLS

#endif
