// Part of gc.h: settings. Assigning to a setting's variable has the effect of its setter.
#ifndef GC_TUNING_H
#define GC_TUNING_H

#include "gc_config_macros.h"

GC_BEGIN_DECLS

// Grows the heap by this many bytes, to be used before the next collection. Returns 0 on failure.
GC_API int GC_expand_hp(size_t bytes);
// An allocation that would take the heap past this size fails. 0, the default, is no limit.
GC_API void GC_set_max_heap_size(GC_word bytes);

// Trades time for memory: a larger divisor collects more often in a smaller heap. The default is 3.
GC_API GC_word GC_free_space_divisor;
GC_API void GC_set_free_space_divisor(GC_word divisor);
GC_API GC_word GC_get_free_space_divisor(void);

// The least number of bytes to allocate between automatic collections.
GC_API void GC_set_min_bytes_allocd(size_t bytes);
GC_API size_t GC_get_min_bytes_allocd(void);

// While nonzero, the divisor counts double. Only GC_set_max_heap_size stops the heap from growing.
GC_API int GC_dont_expand;
GC_API void GC_set_dont_expand(int value);
GC_API int GC_get_dont_expand(void);

// How many more collections to try when the heap cannot grow, before an allocation fails.
GC_API GC_word GC_max_retries;
GC_API void GC_set_max_retries(GC_word count);
GC_API GC_word GC_get_max_retries(void);

// While nonzero, GC_gcollect acts as GC_gcollect_and_unmap.
GC_API void GC_set_force_unmap_on_gcollect(int value);
GC_API int GC_get_force_unmap_on_gcollect(void);

// Nonzero makes the heap executable. Set it before initialisation.
GC_API void GC_set_pages_executable(int value);
GC_API int GC_get_pages_executable(void);

// The number of threads that mark, the collecting one included; 0 means one per processor, up to
// 8. Set it before initialisation.
GC_API void GC_set_markers_count(unsigned count);
// Asks for the marker threads now. Otherwise they start when the heap is big enough to gain.
GC_API void GC_start_mark_threads(void);
// The number of threads that help the collecting one to mark: 0 until they have first started.
GC_API int GC_parallel;
GC_API int GC_get_parallel(void);

// A promise to use GC_ptr_store_and_dirty or GC_end_stubborn_change for every pointer stored in an
// object. It is relied on after GC_enable_incremental, or where the kernel does not track writes.
GC_API void GC_set_manual_vdb_allowed(int value);
GC_API int GC_get_manual_vdb_allowed(void);

// The ways of learning which pages the program writes. Tamis has GC_VDB_MANUAL, and either
// GC_VDB_UFFDWP on Linux or GC_VDB_GWW on Windows.
#define GC_VDB_NONE 0
#define GC_VDB_MPROTECT 0x1
#define GC_VDB_MANUAL 0x2
#define GC_VDB_DEFAULT 0x4
#define GC_VDB_GWW 0x8
#define GC_VDB_PROC 0x20
#define GC_VDB_SOFT 0x40
#define GC_VDB_UFFDWP 0x80
GC_API unsigned GC_get_supported_vdbs(void);
// The one in use, once incremental mode is on.
GC_API unsigned GC_get_actual_vdb(void);
// Only remembered, as Tamis never tracks writes through mprotect.
GC_API void GC_set_mprotect_vdb_allowed(int value);
GC_API int GC_get_mprotect_vdb_allowed(void);

// The next five tune policies of Boehm's that Tamis does not have. A getter returns what was set,
// and that is the only effect.

GC_API int GC_use_entire_heap;

GC_API int GC_dont_precollect;
GC_API void GC_set_dont_precollect(int value);
GC_API int GC_get_dont_precollect(void);

GC_API int GC_full_freq;
GC_API void GC_set_full_freq(int value);
GC_API int GC_get_full_freq(void);

GC_API void GC_set_rate(int value);
GC_API int GC_get_rate(void);

GC_API void GC_set_max_prior_attempts(int value);
GC_API int GC_get_max_prior_attempts(void);

// A target for pauses in milliseconds, 10 by default; the _tv calls add nanoseconds, below a
// million. An automatic collection that would take longer marks while the program runs.
#define GC_TIME_UNLIMITED 999999
struct GC_timeval_s {
    unsigned long tv_ms;
    unsigned long tv_nsec;
};
GC_API unsigned long GC_time_limit;
GC_API void GC_set_time_limit(unsigned long milliseconds);
GC_API unsigned long GC_get_time_limit(void);
GC_API void GC_set_time_limit_tv(struct GC_timeval_s limit);
GC_API struct GC_timeval_s GC_get_time_limit_tv(void);

// Sets write tracking up at once. The time limit applies with or without this call.
GC_API void GC_enable_incremental(void);
// Nonzero if that call has been made, and found a way to track writes.
GC_API int GC_is_incremental_mode(void);
// In that mode, starts a full collection unless one is under way.
GC_API void GC_start_incremental_collection(void);

// Which memory a system call might find write-protected: always GC_PROTECTS_NONE.
#define GC_PROTECTS_NONE 0
#define GC_PROTECTS_POINTER_HEAP 1
#define GC_PROTECTS_PTRFREE_HEAP 2
#define GC_PROTECTS_STATIC_DATA 4
#define GC_PROTECTS_STACK 8
GC_API int GC_incremental_protection_needs(void);

GC_END_DECLS

#endif
