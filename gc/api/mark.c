// Kinds, mark procedures and marks.
#include "gc/mark/mark.h"
#include "gc/alloc/cache.h"
#include "gc/api/accessors.h"
#include "gc/cycle/client_roots.h"
#include "gc/cycle/cycle.h"
#include "gc/heap/cards.h"
#include "gc/mark/descriptor.h"
#include "gc/mark/displacement.h"
#include "gc/mark/work.h"
#include "gc/os/bytes.h"
#include "gc/os/lock.h"
#include "gc/os/message.h"
#include "gc/os/slab.h"
#include "gc/process/fork.h"

#include <string.h>

// Runs take the place of free lists, so this is only ever an array of empty ones.
void **GC_new_free_list_inner(void)
{
    enum { LISTS = 257 };
    static struct tam_slab lists = {.size = LISTS * sizeof(void *)};
    void **list = tam_slab_take(&lists);
    if (!list)
        tam_fatal("GC_new_free_list: out of memory");
    return list;
}

void **GC_new_free_list(void)
{
    TAM_LOCK_SCOPE();
    return GC_new_free_list_inner();
}

unsigned GC_new_kind_inner(void **free_list, GC_word descriptor, int adds_size, int cleared)
{
    (void)free_list;
    return tam_kind_add(descriptor, adds_size, cleared);
}

unsigned GC_new_kind(void **free_list, GC_word descriptor, int adds_size, int cleared)
{
    TAM_LOCK_SCOPE();
    return GC_new_kind_inner(free_list, descriptor, adds_size, cleared);
}

unsigned GC_new_proc_inner(GC_mark_proc procedure)
{
    return tam_procedure_add(procedure);
}

unsigned GC_new_proc(GC_mark_proc procedure)
{
    TAM_LOCK_SCOPE();
    return tam_procedure_add(procedure);
}

void GC_register_displacement(size_t offset)
{
    tam_fork_catch_up();
    TAM_LOCK_SCOPE();
    if (!tam_displacement_counts(offset, TAM_REACH_HEAP))
        tam_cycle_abandon(); // Objects that have been scanned may hold such pointers already.
    tam_displacement_register(offset);
}

void GC_set_all_interior_pointers(int enabled)
{
    tam_fork_catch_up();
    TAM_LOCK_SCOPE();
    tam_cycle_abandon(); // What is marked was marked by the old rule.
    GC_all_interior_pointers = enabled != 0;
    tam_cache_set_padding(enabled != 0);
}

TAM_GETTER(int, all_interior_pointers, GC_all_interior_pointers)

// The colours that count as a mark for the program. While a collection's marks are incomplete, the
// last one's colour counts too. A callback takes an unmarked object for dead after
// GC_EVENT_MARK_END, so in a pause that could not finish, every object counts as marked.
static unsigned visible_colours(void)
{
    if (tam_cycle.is_announcing_failure)
        return UINT8_MAX;
    bool are_partial = tam_cycle.has_marks || tam_cycle.marks_are_partial;
    return are_partial && !tam_marking_in_pause ? TAM_UNCOLLECTABLE : tam_space.colour;
}

int GC_is_marked(const void *pointer)
{
    return (tam_object_at(pointer).state & visible_colours()) != 0;
}

void GC_set_mark_bit(const void *pointer)
{
    struct tam_object object = tam_object_at(pointer);
    if (!object.begin)
        return;
    if (tam_unlikely(tam_client_roots.listening))
        tam_client_roots_note_kept(object.begin);
    if (tam_my_marker && !(object.state & tam_space.colour))
        tam_my_marker->marked++;
    tam_mark_set(object, true);
    // Only a pause's own marking may keep an object without what it points to.
    if (!tam_marking_in_pause)
        tam_cards_set_object(object);
    if (tam_state_sort(object.state) == TAM_SORT_AWAITED)
        tam_work_leave_to_leader(object.begin);
}

void GC_clear_mark_bit(const void *pointer)
{
    struct tam_object object = tam_object_at(pointer);
    if (!object.begin)
        return;
    tam_cycle_note_unmarking(object);
    tam_mark_set(object, false);
}

struct enumeration {
    GC_reachable_object_proc visit;
    void *data;
};

static void visit_if_marked(struct tam_object object, void *context)
{
    const struct enumeration *enumeration = context;
    if (object.state & visible_colours())
        enumeration->visit(object.begin, object.bytes, enumeration->data);
}

void GC_enumerate_reachable_objects_inner(GC_reachable_object_proc visit, void *data)
{
    tam_heap_visit_objects(visit_if_marked, &(struct enumeration){visit, data});
}

// Little enough for the smallest stack that a thread can have.
void *GC_clear_stack(void *result)
{
    char dead[2048];
    tam_wipe(dead, sizeof dead);
    return result;
}
