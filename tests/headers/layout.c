// The numbers that programs built against Boehm's headers have compiled in. It passes by compiling.
#include <gc/gc_backptr.h>
#include <gc/gc_disclaim.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

#define SAME(expression, value) _Static_assert((expression) == (value), #expression)
#define AT(type, field, offset) SAME(offsetof(struct type, field), offset)

SAME(GC_VERSION_MAJOR * 100 + GC_VERSION_MINOR, 802);
SAME(sizeof(GC_word), 8);
SAME(sizeof(GC_descr), 8);
SAME(GC_HIDE_POINTER(0), 0xffffffffffffffff);

SAME(GC_SUCCESS, 0);
SAME(GC_DUPLICATE, 1);
SAME(GC_NO_MEMORY, 2);
SAME(GC_NO_THREADS, 2);
SAME(GC_UNIMPLEMENTED, 3);
SAME(GC_NOT_FOUND, 4);
SAME(GC_TIME_UNLIMITED, 999999);

SAME(GC_PROTECTS_NONE, 0);
SAME(GC_PROTECTS_POINTER_HEAP, 1);
SAME(GC_PROTECTS_PTRFREE_HEAP, 2);
SAME(GC_PROTECTS_STATIC_DATA, 4);
SAME(GC_PROTECTS_STACK, 8);

SAME(GC_EVENT_START, 0);
SAME(GC_EVENT_MARK_START, 1);
SAME(GC_EVENT_MARK_END, 2);
SAME(GC_EVENT_RECLAIM_START, 3);
SAME(GC_EVENT_RECLAIM_END, 4);
SAME(GC_EVENT_END, 5);
SAME(GC_EVENT_PRE_STOP_WORLD, 6);
SAME(GC_EVENT_POST_STOP_WORLD, 7);
SAME(GC_EVENT_PRE_START_WORLD, 8);
SAME(GC_EVENT_POST_START_WORLD, 9);
SAME(GC_EVENT_THREAD_SUSPENDED, 10);
SAME(GC_EVENT_THREAD_UNSUSPENDED, 11);

SAME(GC_TOGGLE_REF_DROP, 0);
SAME(GC_TOGGLE_REF_STRONG, 1);
SAME(GC_TOGGLE_REF_WEAK, 2);
SAME(GC_UNREFERENCED, 0);
SAME(GC_FINALIZER_REFD, 5);

SAME(GC_DS_LENGTH, 0);
SAME(GC_DS_BITMAP, 1);
SAME(GC_DS_PROC, 2);
SAME(GC_DS_PER_OBJECT, 3);
SAME(GC_DS_TAGS, 3);
SAME(GC_INDIR_PER_OBJ_BIAS, 16);
SAME(GC_MAX_MARK_PROCS, 64);
SAME(GC_RESERVED_MARK_PROCS, 8);
SAME(GC_MAKE_PROC(9, 0x123), 0x12326);
SAME(GC_TYPE_DESCR_LEN, 40);

SAME(GC_I_PTRFREE, 0);
SAME(GC_I_NORMAL, 1);
SAME(GC_GRANULE_BYTES, 16);
SAME(GC_TINY_FREELISTS, 25);
SAME(GC_RAW_BYTES_FROM_INDEX(3), 48);
SAME(GC_WORDS_TO_GRANULES(5), 2);
SAME(GC_WORDS_TO_WHOLE_GRANULES(5), 3);
SAME(GC_WORDSZ, 64);
SAME(GC_BITMAP_SIZE(GC_word[65]), 2);

AT(GC_prof_stats_s, heapsize_full, 0);
AT(GC_prof_stats_s, free_bytes_full, 8);
AT(GC_prof_stats_s, unmapped_bytes, 16);
AT(GC_prof_stats_s, bytes_allocd_since_gc, 24);
AT(GC_prof_stats_s, allocd_bytes_before_gc, 32);
AT(GC_prof_stats_s, non_gc_bytes, 40);
AT(GC_prof_stats_s, gc_no, 48);
AT(GC_prof_stats_s, markers_m1, 56);
AT(GC_prof_stats_s, bytes_reclaimed_since_gc, 64);
AT(GC_prof_stats_s, reclaimed_bytes_before_gc, 72);
AT(GC_prof_stats_s, expl_freed_bytes_since_gc, 80);
AT(GC_prof_stats_s, obtained_from_os_bytes, 88);
SAME(sizeof(struct GC_prof_stats_s), 96);
SAME(sizeof(struct GC_stack_base), 8);
AT(GC_timeval_s, tv_nsec, 8);
AT(GC_finalizer_closure, cd, 8);
