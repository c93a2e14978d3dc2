#include "gc/mark/descriptor.h"

#include "gc/heap/cards.h"
#include "gc/mark/layout.h"
#include "gc/mark/work.h"
#include "gc/mark/workers.h"
#include "gc/os/message.h"

bool tam_marking_in_pause;

static GC_mark_proc procedures[TAM_FIRST_LAYOUT_PROCEDURE];
static unsigned procedure_count = GC_RESERVED_MARK_PROCS;

void tam_procedure_set(unsigned index, GC_mark_proc procedure)
{
    tam_assert_held(&tam_collector_lock);
    if (index >= TAM_COUNT(procedures))
        tam_fatal("mark procedure number %u: the highest is %zu", index, TAM_COUNT(procedures) - 1);
    procedures[index] = procedure;
}

bool tam_procedures_in_use(void)
{
    return procedure_count > GC_RESERVED_MARK_PROCS;
}

unsigned tam_procedure_add(GC_mark_proc procedure)
{
    tam_procedure_set(procedure_count, procedure);
    return procedure_count++;
}

// What a type or a mark procedure says of an object can change with no write to the object. So it
// is asked only in a pause, and its card stays set, so that it is asked in every one.
TAM_INLINE bool may_ask_program_about(const char *object)
{
    // A card that seems set may be about to be cleared by a marker that sees the object unmarked.
    if (!tam_marking_in_pause || !tam_space.cards[tam_page_of(object)])
        tam_card_set(object);
    return tam_marking_in_pause;
}

GC_word tam_descriptor_in_type(struct tam_marker *marker, const char *object, GC_word descriptor)
{
    if (!may_ask_program_about(object))
        return TAM_DESCRIPTOR_LATER;
    marker->asked++;
    while ((descriptor & GC_DS_TAGS) == GC_DS_PER_OBJECT) {
        GC_signed_word offset = (GC_signed_word)(descriptor & ~(GC_word)GC_DS_TAGS);
        const char *type = *(const char *const *)object;
        if (offset >= 0)
            descriptor = *(const tam_word *)(object + offset);
        else
            descriptor = type ? *(const tam_word *)(type - offset - GC_INDIR_PER_OBJ_BIAS) : 0;
    }
    return descriptor;
}

TAM_INLINE void scan_bitmap(struct tam_marker *marker, struct tam_object object, GC_word descriptor)
{
    const tam_word *words = (const tam_word *)object.begin;
    for (GC_word bits = tam_descriptor_bits(descriptor, object.bytes); bits;) {
        const tam_word *word = &words[tam_descriptor_next_word(&bits)];
        tam_mark_word(marker, *word, word, TAM_REACH_HEAP);
    }
}

void tam_procedure_call(struct tam_marker *marker, char *object, GC_word descriptor)
{
    unsigned index = tam_descriptor_procedure(descriptor);
    if (!may_ask_program_about(object))
        return;
    if (!procedures[index])
        tam_fatal("the object at %p names mark procedure %u, which does not exist", (void *)object,
                  index);
    if (!tam_mark_procs_may_run_in_parallel()) {
        if (!marker->is_leader) {
            tam_work_leave_to_leader(object);
            return;
        }
        marker->lone_steps++;
    }
    marker->asked++;
    procedures[index]((GC_word *)object, (struct GC_ms_entry *)marker,
                      (struct GC_ms_entry *)(marker + 1), tam_descriptor_environment(descriptor));
}

void tam_scan_part(struct tam_marker *marker, struct tam_object object, unsigned sort,
                   struct tam_span part)
{
    if (sort != TAM_SORT_LEAF)
        tam_scan_as(marker, object,
                    sort == TAM_SORT_DESCRIBED ? tam_descriptor_of(marker, object) : object.bytes,
                    part);
}

void tam_scan_as(struct tam_marker *marker, struct tam_object object, GC_word descriptor,
                 struct tam_span part)
{
    const tam_word *first = (const tam_word *)object.begin;
    switch (descriptor & GC_DS_TAGS) {
    case GC_DS_LENGTH:
        part.end = first + tam_min(descriptor / sizeof *first, (size_t)(part.end - first));
        if (part.begin < part.end)
            tam_mark_span_now(marker, part);
        break;
    case GC_DS_BITMAP:
        if (part.begin == first)
            scan_bitmap(marker, object, descriptor);
        break;
    case GC_DS_PROC:
        if (tam_descriptor_procedure(descriptor) >= TAM_FIRST_LAYOUT_PROCEDURE)
            tam_layout_scan(marker, object, descriptor, part);
        else if (part.begin == first)
            tam_procedure_call(marker, object.begin, descriptor);
        break;
    default: // TAM_DESCRIPTOR_LATER
        break;
    }
}
