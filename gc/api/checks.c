// Checks of pointer arithmetic and pointer stores. None takes a lock.
#include "gc/api/accessors.h"
#include "gc/mark/displacement.h"
#include "gc/os/message.h"

static void die_of_different_objects(void *pointer, void *other)
{
    tam_fatal("GC_same_obj: %p and %p are not in the same object", pointer, other);
}

static void die_of_invalid_displacement(void *pointer)
{
    tam_fatal("GC_is_valid_displacement: %p would keep no object alive", pointer);
}

static void die_of_invisible_place(void *place)
{
    tam_fatal("GC_is_visible: a pointer stored at %p would not be seen", place);
}

void (*GC_same_obj_print_proc)(void *, void *) = die_of_different_objects;
void (*GC_is_valid_displacement_print_proc)(void *) = die_of_invalid_displacement;
void (*GC_is_visible_print_proc)(void *) = die_of_invisible_place;

void *GC_same_obj(void *pointer, void *other)
{
    struct tam_object object = tam_object_at(other);
    if (object.begin ? (uintptr_t)pointer - (uintptr_t)object.begin >= object.bytes
                     : tam_object_base(pointer) != NULL)
        GC_same_obj_print_proc(pointer, other);
    return pointer;
}

void *GC_pre_incr(void **pointer, ptrdiff_t bytes)
{
    return *pointer = GC_same_obj((void *)((uintptr_t)*pointer + (uintptr_t)bytes), *pointer);
}

void *GC_post_incr(void **pointer, ptrdiff_t bytes)
{
    void *old = *pointer;
    GC_pre_incr(pointer, bytes);
    return old;
}

void *GC_is_valid_displacement(void *pointer)
{
    if (tam_space_contains(pointer) &&
        !tam_object_kept_by((uintptr_t)pointer, TAM_REACH_HEAP).begin)
        GC_is_valid_displacement_print_proc(pointer);
    return pointer;
}

// Any word outside the heap passes, as it may be in some thread's stack or TLS.
static bool is_visible(const void *place)
{
    if ((uintptr_t)place % sizeof(void *))
        return false;
    if (!tam_space_contains(place))
        return true;
    struct tam_object object = tam_object_at(place);
    return object.begin && tam_state_sort(object.state) != TAM_SORT_LEAF;
}

void *GC_is_visible(void *place)
{
    if (!is_visible(place))
        GC_is_visible_print_proc(place);
    return place;
}

static void check_in_object(const char *call, const void *pointer)
{
    if (!tam_object_at(pointer).begin)
        tam_fatal("%s: %p is not in an object", call, pointer);
}

void GC_debug_change_stubborn(const void *object)
{
    check_in_object(__func__, object);
}

void GC_debug_end_stubborn_change(const void *object)
{
    check_in_object(__func__, object);
    GC_end_stubborn_change(object);
}

void GC_debug_ptr_store_and_dirty(void *place, const void *pointer)
{
    GC_ptr_store_and_dirty(GC_is_visible(place), GC_is_valid_displacement((void *)pointer));
}

TAM_ACCESSORS(GC_same_obj_print_proc_t, same_obj_print_proc, GC_same_obj_print_proc)
TAM_ACCESSORS(GC_valid_ptr_print_proc_t, is_valid_displacement_print_proc,
              GC_is_valid_displacement_print_proc)
TAM_ACCESSORS(GC_valid_ptr_print_proc_t, is_visible_print_proc, GC_is_visible_print_proc)
