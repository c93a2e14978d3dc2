// The variables of Boehm's interface. A program may read and write them directly, and may hold its
// own copies, which then are the ones that count.
#include <gc/gc_gcj.h>
#include <gc/gc_mark.h>
#include <stdint.h>

static void *give_null(size_t bytes)
{
    (void)bytes;
    return NULL;
}

// What the collector reports.
GC_word GC_gc_no;
GC_word GC_non_gc_bytes;
int GC_parallel;
void *GC_least_plausible_heap_addr = (void *)UINTPTR_MAX;
void *GC_greatest_plausible_heap_addr;
int GC_gcj_kind;
int GC_gcj_debug_kind;

// Settings.
int GC_all_interior_pointers = 1;
int GC_dont_expand;
int GC_dont_gc;
int GC_finalize_on_demand;
int GC_find_leak;
GC_word GC_free_space_divisor = 3;
GC_word GC_max_retries;
unsigned long GC_time_limit = 10;

// Callbacks.
GC_finalizer_notifier_proc GC_finalizer_notifier;
GC_on_heap_resize_proc GC_on_heap_resize;
GC_oom_func GC_oom_fn = give_null;

// Only remembered.
int GC_dont_precollect;
int GC_full_freq = 19;
int GC_java_finalization = 1;
int GC_use_entire_heap;
