#include "gc/mark/descriptor.h"

#include "gc/mark/layout.h"
#include "gc/mark/work.h"
#include "gc/mark/workers.h"
#include "gc/os/message.h"

static GC_mark_proc procedures[TAM_FIRST_LAYOUT_PROCEDURE];
static unsigned procedure_count = GC_RESERVED_MARK_PROCS;

void tam_procedure_set(unsigned index, GC_mark_proc procedure)
{
    if (index >= TAM_COUNT(procedures))
        tam_fatal("mark procedure number %u: the highest is %zu", index, TAM_COUNT(procedures) - 1);
    procedures[index] = procedure;
}

unsigned tam_procedure_add(GC_mark_proc procedure)
{
    tam_procedure_set(procedure_count, procedure);
    return procedure_count++;
}

TAM_INLINE void scan_prefix(struct tam_marker *marker, struct tam_object object, size_t bytes,
                            enum tam_scan_time time)
{
    struct tam_span span = tam_span_between(object.begin, object.begin + bytes, TAM_REACH_HEAP);
    if (time == TAM_SCAN_NOW)
        tam_mark_span_now(marker, span);
    else
        tam_mark_span(marker, span);
}

TAM_INLINE void scan_bitmap(struct tam_marker *marker, struct tam_object object, GC_word descriptor)
{
    const tam_word *words = (const tam_word *)object.begin;
    for (GC_word bits = tam_descriptor_bits(descriptor, object.bytes); bits;) {
        const tam_word *word = &words[tam_descriptor_next_word(&bits)];
        tam_mark_word(marker, *word, word, TAM_REACH_HEAP);
    }
}

TAM_INLINE void call_procedure(struct tam_marker *marker, struct tam_object object,
                               GC_word descriptor)
{
    unsigned index = tam_descriptor_procedure(descriptor);
    if (index >= TAM_FIRST_LAYOUT_PROCEDURE) {
        tam_layout_scan(marker, object, descriptor);
    } else if (!procedures[index]) {
        tam_fatal("the object at %p names mark procedure %u, which does not exist",
                  (void *)object.begin, index);
    } else if (marker->is_leader || tam_mark_procs_may_run_in_parallel()) {
        procedures[index]((GC_word *)object.begin, (struct GC_ms_entry *)marker,
                          (struct GC_ms_entry *)(marker + 1),
                          tam_descriptor_environment(descriptor));
    } else {
        tam_work_leave_to_leader(object.begin, TAM_SHAPE_BY_KIND);
    }
}

void tam_scan_object(struct tam_marker *marker, const void *begin, unsigned shape,
                     enum tam_scan_time time)
{
    if (shape == TAM_SHAPE_LEAF)
        return;
    struct tam_object object = tam_object_starting_at(begin);
    if (shape == TAM_SHAPE_WATCHED) {
        tam_work_leave_to_leader(object.begin, shape);
        return;
    }
    GC_word descriptor = shape == TAM_SHAPE_BY_KIND ? tam_descriptor_of(object) : object.bytes;
    switch (descriptor & GC_DS_TAGS) {
    case GC_DS_LENGTH:
        scan_prefix(marker, object, tam_min(descriptor, object.bytes), time);
        break;
    case GC_DS_BITMAP:
        scan_bitmap(marker, object, descriptor);
        break;
    default:
        call_procedure(marker, object, descriptor);
    }
}
