// What the program's callbacks and mark procedures give to the marker.
#include "gc/api/accessors.h"
#include "gc/cycle/root_scan.h"
#include "gc/mark/descriptor.h"
#include "gc/mark/work.h"
#include "gc/weak/finalizers.h"

TAM_ACCESSORS(GC_push_other_roots_proc, push_other_roots, GC_push_other_roots)
TAM_LOCKED_ACCESSORS(GC_on_mark_stack_empty_proc, on_mark_stack_empty, tam_on_marking_drained)

struct GC_ms_entry *GC_mark_and_push(void *pointer, struct GC_ms_entry *stack_pointer,
                                     struct GC_ms_entry *limit, void **slot)
{
    (void)limit;
    tam_marker_of(stack_pointer)->asked++;
    tam_mark_word(tam_marker_of(stack_pointer), (uintptr_t)pointer, slot, TAM_REACH_HEAP);
    return stack_pointer;
}

void GC_push_all(void *begin, void *end)
{
    tam_root_scan_client_range(begin, end, false);
}

void GC_push_all_eager(void *begin, void *end)
{
    tam_root_scan_client_range(begin, end, true);
}

// Every page of a root counts as dirty.
void GC_push_conditional(void *begin, void *end, int all)
{
    (void)all;
    tam_root_scan_client_range(begin, end, false);
}

void GC_push_finalizer_structures(void)
{
    if (tam_my_marker == tam_leader)
        tam_finalizers_mark_roots(false);
}

struct GC_ms_entry *GC_ms_push_all(void *begin, void *end, struct GC_ms_entry *stack_pointer,
                                   struct GC_ms_entry *limit)
{
    (void)limit;
    tam_mark_span_now(tam_marker_of(stack_pointer), tam_span_between(begin, end, TAM_REACH_HEAP));
    return stack_pointer;
}

struct GC_ms_entry *GC_ms_push_obj_descr(void *begin, GC_word descriptor,
                                         struct GC_ms_entry *stack_pointer,
                                         struct GC_ms_entry *limit)
{
    (void)limit;
    struct tam_object object = tam_object_at(begin);
    // Outside the heap, the descriptor alone says how far to read.
    object.bytes =
        object.begin ? (size_t)(object.begin + object.bytes - (char *)begin) : TAM_GIB << 10;
    if (!object.begin && (descriptor & GC_DS_TAGS) >= GC_DS_PROC)
        tam_fatal("GC_push_obj_descr: %p is in no object, so it needs a length or a short bitmap",
                  begin);
    object.begin = begin;
    if ((descriptor & GC_DS_TAGS) == GC_DS_PER_OBJECT)
        descriptor = tam_descriptor_in_type(tam_marker_of(stack_pointer), begin, descriptor);
    tam_scan_as(tam_marker_of(stack_pointer), object, descriptor,
                tam_span_between(begin, object.begin + object.bytes, TAM_REACH_HEAP));
    return stack_pointer;
}

void GC_push_obj_descr(void *begin, GC_word descriptor)
{
    if (tam_my_marker)
        GC_ms_push_obj_descr(begin, descriptor, (struct GC_ms_entry *)tam_my_marker, NULL);
}

static TAM_NOINLINE void push_callers(GC_custom_push_proc push, void *data, void *bottom)
{
    void *top = __builtin_frame_address(0);
    push(top, (void **)tam_align_down((uintptr_t)bottom, sizeof top), data,
         GC_CUSTOM_PUSH_HINT_EAGER);
    GC_reachable_here(top);
}

void GC_custom_push_regs_and_stack(GC_custom_push_proc push, void *data,
                                   const struct GC_stack_base *base, void *cold_frame)
{
    __builtin_unwind_init(); // Saves the registers in this frame.
    push_callers(push, data, base->mem_base);
    GC_reachable_here(cold_frame); // Or a tail call would take them out again.
}
