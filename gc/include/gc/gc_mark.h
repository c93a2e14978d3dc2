// Kinds of object with their own layouts, mark procedures, and roots pushed by the program.
#ifndef GC_MARK_H
#define GC_MARK_H

#include "gc.h"

GC_BEGIN_DECLS

// A descriptor is a word that says where an object's pointers are. Its low two bits give its form.
#define GC_DS_TAG_BITS 2
#define GC_DS_TAGS 3
// The descriptor is a number of bytes to scan from the object's start.
#define GC_DS_LENGTH 0
// The other bits stand for the object's words, the highest bit for the first. A one is scanned.
#define GC_DS_BITMAP 1
// A mark procedure finds the pointers. Build this form with GC_MAKE_PROC.
#define GC_DS_PROC 2
// The rest, d, locates the true descriptor. If d >= 0 it is d bytes into the object. Otherwise the
// object's first word points to a type, and it is -d - GC_INDIR_PER_OBJ_BIAS bytes into that.
#define GC_DS_PER_OBJECT 3
#define GC_INDIR_PER_OBJ_BIAS 16

// Procedure numbers take six bits. GC_new_proc leaves the first eight for fixed uses.
#define GC_LOG_MAX_MARK_PROCS 6
#define GC_MAX_MARK_PROCS 64
#define GC_RESERVED_MARK_PROCS 8
#define GC_GCJ_RESERVED_MARK_PROC_INDEX 0

// The descriptor that has the procedure with this number called with `env`.
#define GC_MAKE_PROC(number, env)                                                                  \
    ((GC_word)(env) << (GC_LOG_MAX_MARK_PROCS + GC_DS_TAG_BITS) |                                  \
     (GC_word)(number) << GC_DS_TAG_BITS | GC_DS_PROC)

// A position in the marker's work list. Programs only pass these on.
#ifdef GC_BUILD
struct GC_ms_entry;
#else
struct GC_ms_entry {
    void *opaque;
};
#endif

// Passes each pointer in an object to GC_MARK_AND_PUSH, and returns the last `top` that it got. It
// runs with the world stopped, maybe on several marker threads at once. It may meet an object that
// is not yet initialised: all zeros, except perhaps for a link in the first word.
typedef struct GC_ms_entry *(*GC_mark_proc)(GC_word *object, struct GC_ms_entry *top,
                                            struct GC_ms_entry *limit, GC_word env);
// A customary amount to scan in one call. Tamis sets no limit.
#define GC_PROC_BYTES 100

// Every object lies between these two addresses.
GC_API void *GC_least_plausible_heap_addr;
GC_API void *GC_greatest_plausible_heap_addr;

// If the word points to an object, keeps it alive and has it scanned. Returns the new `top`.
// `source` is where the word was found.
GC_API struct GC_ms_entry *GC_mark_and_push(void *pointer, struct GC_ms_entry *top,
                                            struct GC_ms_entry *limit, void **source);

static inline int GC_is_plausible_heap_addr(GC_word address)
{
    GC_word least = (GC_word)GC_least_plausible_heap_addr;
    return least <= address && address <= (GC_word)GC_greatest_plausible_heap_addr;
}

// The same, without a call for words that are far from the heap.
#define GC_MARK_AND_PUSH(pointer, top, limit, source)                                              \
    (GC_is_plausible_heap_addr((GC_word)(pointer)) ? GC_mark_and_push(pointer, top, limit, source) \
                                                   : (top))

// For a mark procedure too: has the words of [start, end) scanned, or those that a descriptor
// names. Outside the heap, that has to be a length or a bitmap. They return the new `top`.
GC_API struct GC_ms_entry *GC_ms_push_all(void *start, void *end, struct GC_ms_entry *top,
                                          struct GC_ms_entry *limit) GC_ATTR_NONNULL(3);
GC_API struct GC_ms_entry *GC_ms_push_obj_descr(void *start, GC_word descriptor,
                                                struct GC_ms_entry *top, struct GC_ms_entry *limit)
    GC_ATTR_NONNULL(3);

// Is called with the world stopped once all that is reachable has been marked, and again for as
// long as it marks more. So it can keep one object alive because another is. May be NULL.
typedef struct GC_ms_entry *(*GC_on_mark_stack_empty_proc)(struct GC_ms_entry *top,
                                                           struct GC_ms_entry *limit);
GC_API void GC_set_on_mark_stack_empty(GC_on_mark_stack_empty_proc callback);
GC_API GC_on_mark_stack_empty_proc GC_get_on_mark_stack_empty(void);

// For tagged pointers: a scanned word keeps the object at `(word & mask) << shift` alive, besides
// the one that it points to itself. The result needs 35 bits or more. Set them before the collector
// starts, so that the heap is placed within their reach.
GC_API void GC_set_pointer_mask(GC_word mask);
GC_API GC_word GC_get_pointer_mask(void);
GC_API void GC_set_pointer_shift(unsigned shift);
GC_API unsigned GC_get_pointer_shift(void);

// GC_init_gcj_malloc, for types that hold their descriptor this many bytes from their start.
#define GC_GCJ_MARK_DESCR_OFFSET GC_SIZEOF_PTR
GC_API void GC_init_gcj_malloc_mp(unsigned number, GC_mark_proc procedure, size_t offset);

// Each call below that ends in _inner is for a caller that holds the lock.

// Returns a number for the procedure, to give to GC_MAKE_PROC.
GC_API unsigned GC_new_proc(GC_mark_proc procedure);
GC_API unsigned GC_new_proc_inner(GC_mark_proc procedure);

// Returns the first argument for GC_new_kind.
GC_API void **GC_new_free_list(void);
GC_API void **GC_new_free_list_inner(void);

// Returns a new kind, whose objects are scanned by the descriptor, plus their size if `add_size` is
// 1. They start zeroed if `clear` is 1, as any that may hold pointers should.
GC_API unsigned GC_new_kind(void **free_list, GC_word descriptor, int add_size, int clear)
    GC_ATTR_NONNULL(1);
GC_API unsigned GC_new_kind_inner(void **free_list, GC_word descriptor, int add_size, int clear)
    GC_ATTR_NONNULL(1);

// Allocate an object of a kind. The second is another name for the first.
GC_ALLOCATOR(1) void *GC_generic_malloc(size_t size, int kind);
GC_ALLOCATOR(1) void *GC_generic_malloc_ignore_off_page(size_t size, int kind);
GC_ALLOCATOR(1) void *GC_debug_generic_malloc(size_t size, int kind, GC_EXTRA_PARAMS);
#define GC_GENERIC_MALLOC(size, kind)                                                              \
    GC_CHOOSE_WITH_PLACE(GC_generic_malloc, GC_debug_generic_malloc, size, kind)
// The same for an uncollectable kind.
GC_ALLOCATOR(1) void *GC_generic_malloc_uncollectable(size_t size, int kind);
// The same for any kind that GC_get_kind_and_size reports, but for typed and gcj objects.
GC_ALLOCATOR(1) void *GC_generic_or_special_malloc(size_t size, int kind);
GC_ALLOCATOR(1) void *GC_debug_generic_or_special_malloc(size_t size, int kind, GC_EXTRA_PARAMS);
#define GC_GENERIC_OR_SPECIAL_MALLOC(size, kind)                                                   \
    GC_CHOOSE_WITH_PLACE(GC_generic_or_special_malloc, GC_debug_generic_or_special_malloc, size,   \
                         kind)

// Returns the kind of the object that starts here, and stores its GC_size unless `size` is NULL.
GC_API int GC_get_kind_and_size(const void *object, size_t *size) GC_ATTR_NONNULL(1);

// The bytes between a debugging object's true start, which a mark procedure gets, and its contents.
GC_API GC_ATTR_CONST size_t GC_get_debug_header_size(void);
GC_API const size_t GC_debug_header_size;
#define GC_USR_PTR_FROM_BASE(base) ((void *)(GC_get_debug_header_size() + (char *)(base)))

// Names an object's type in reports, as a string that fits in GC_TYPE_DESCR_LEN bytes.
#define GC_TYPE_DESCR_LEN 40
typedef void (*GC_describe_type_fn)(void *object, char *name);
GC_API void GC_register_describe_type_fn(int kind, GC_describe_type_fn describe);

// Is called with the lock held as a collection begins, before threads are stopped. With a roots
// callback, it precedes each pause that calls that. May be NULL.
typedef void (*GC_start_callback_proc)(void);
GC_API void GC_set_start_callback(GC_start_callback_proc callback);
GC_API GC_start_callback_proc GC_get_start_callback(void);

// Is called in each pause, with the world stopped and before stacks are scanned, to push the
// program's own roots. It should also call the procedure that it replaced.
typedef void (*GC_push_other_roots_proc)(void);
GC_API GC_push_other_roots_proc GC_push_other_roots;
GC_API void GC_set_push_other_roots(GC_push_other_roots_proc procedure);
GC_API GC_push_other_roots_proc GC_get_push_other_roots(void);

// For that procedure: makes [start, end) a root of this collection. It may be read after the call.
GC_API void GC_push_all(void *start, void *end);
// The same. With `all` zero, the collector is free to skip what has not changed.
GC_API void GC_push_conditional(void *start, void *end, int all);
// The same, but the range is read before the call returns, and as a stack is: any interior pointer
// counts.
GC_API void GC_push_all_eager(void *start, void *end);
// As GC_ms_push_obj_descr.
GC_API void GC_push_obj_descr(void *start, GC_word descriptor);
// Pushes the roots of the finalization tables, which every collection does anyway.
GC_API void GC_push_finalizer_structures(void);

// Read and write the mark of the object that starts here, with the lock held. Setting a mark keeps
// the object through the collection under way, without scanning it.
GC_API int GC_is_marked(const void *object) GC_ATTR_NONNULL(1);
GC_API void GC_set_mark_bit(const void *object) GC_ATTR_NONNULL(1);
GC_API void GC_clear_mark_bit(const void *object) GC_ATTR_NONNULL(1);

// Calls a procedure for each object that the last collection found alive.
typedef void (*GC_reachable_object_proc)(void *object, size_t size, void *data);
GC_API void GC_enumerate_reachable_objects_inner(GC_reachable_object_proc visit, void *data)
    GC_ATTR_NONNULL(1);

// Passes the calling thread's registers and its stack, up to `base`, to a procedure, which has to
// read them before it returns. `cold_frame` is not used.
typedef void (*GC_custom_push_proc)(void **start, void **end, void *data, unsigned hint);
#define GC_CUSTOM_PUSH_HINT_EAGER 1U
GC_API void GC_custom_push_regs_and_stack(GC_custom_push_proc push, void *data,
                                          const struct GC_stack_base *base, void *cold_frame)
    GC_ATTR_NONNULL(1) GC_ATTR_NONNULL(3);

// A block is a page of the heap, whose objects may differ in size. Hold the lock for the calls
// after the first.
struct GC_hblk_s;
GC_API GC_ATTR_CONST size_t GC_get_hblk_size(void);
// Visits each block of small objects, and the first of each large one.
typedef void (*GC_walk_hblk_fn)(struct GC_hblk_s *block, void *data);
GC_API void GC_apply_to_all_blocks(GC_walk_hblk_fn visit, void *data) GC_ATTR_NONNULL(1);
// Visits the first of each run of free blocks. `list` is always 0.
typedef void (*GC_walk_free_blk_fn)(struct GC_hblk_s *block, int list, void *data);
GC_API void GC_iterate_free_hblks(GC_walk_free_blk_fn visit, void *data) GC_ATTR_NONNULL(1);
// How many marked objects start in the same block as this one.
GC_API unsigned GC_count_set_marks_in_hblk(const void *object) GC_ATTR_NONNULL(1);
// Always NULL, as there is no blacklist.
GC_API struct GC_hblk_s *GC_is_black_listed(struct GC_hblk_s *block, size_t size);

// Nonzero if the address is in a root that the collector finds afresh each time: a data segment.
GC_API int GC_is_tmp_root(void *address);

// Wipes some of the stack below the caller, where stale pointers linger. Returns its argument.
GC_API void *GC_clear_stack(void *result);

GC_END_DECLS

#endif
