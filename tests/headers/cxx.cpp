// The behaviour of gc_cpp.h and gc_allocator.h.
#include "tests/support/batch.h"

#include <criterion/criterion.h>
#include <gc/gc_allocator.h>
#include <gc_cpp.h>

#include <vector>

namespace
{

int destroyed;

struct counted : gc_cleanup {
    ~counted() override
    {
        destroyed++;
    }
};

struct other_base {
    virtual ~other_base() = default;
    long padding[5];
};

// Its gc_cleanup is neither at its start nor the only one in its block.
struct derived : other_base, counted {
    counted member;
};

struct holder : gc {
    slot slots[HELD];
};

struct alignas(256) aligned : gc {
    char byte;
};

template <class Make> __attribute__((noinline)) void make_garbage(Make make)
{
    for (int i = 0; i < HELD; i++)
        GC_reachable_here(make());
}

void finalize_garbage()
{
    collect();
    GC_invoke_finalizers();
}

} // namespace

Test(cxx, a_collected_object_is_scanned_until_it_is_dropped)
{
    static holder *volatile object;
    object = new holder;
    batch *held = hold("an object of a gc class", object->slots, HELD);
    collect();
    check_held(held, object->slots);
    drop(object->slots, HELD);
    check_reclaimed(held);
}

Test(cxx, pointer_free_placement_is_not_scanned)
{
    static holder *volatile object;
    object = new (PointerFreeGC) holder;
    check_reclaimed(hold("a pointer-free object", object->slots, HELD));
}

Test(cxx, destructors_run_for_dead_objects_only)
{
    static counted *volatile kept[HELD];
    for (auto &object : kept)
        object = new counted;
    finalize_garbage();
    cr_assert_eq(destroyed, 0);
    make_garbage([] { return new derived; });
    make_garbage([] { return new counted(*kept[0]); });
    finalize_garbage();
    cr_assert(destroyed > HELD * 27 / 10 && destroyed <= HELD * 3, "%d were destroyed", destroyed);
}

Test(cxx, a_deleted_object_is_destroyed_once)
{
    for (int i = 0; i < HELD; i++)
        delete new counted;
    finalize_garbage();
    cr_assert_eq(destroyed, HELD);
}

Test(cxx, any_type_can_have_a_cleanup_function)
{
    static const GCCleanUpFunc count = [](void *, void *counter) {
        ++*static_cast<int *>(counter);
    };
    make_garbage([] { return new (UseGC, count, &destroyed) long; });
    finalize_garbage();
    cr_assert_gt(destroyed, HELD * 9 / 10);
}

Test(cxx, over_aligned_types_are_aligned)
{
    for (int i = 0; i < HELD; i++) {
        aligned *volatile object = new aligned;
        std::vector<aligned, gc_allocator<aligned>> array(3);
        aligned *volatile element = array.data();
        cr_assert_eq(((uintptr_t)object | (uintptr_t)element) % alignof(aligned), 0);
        delete object;
    }
}

template <class Vector> void check_container(Vector *vector)
{
    vector->resize(HELD);
    batch *held = hold("a container", vector->data(), HELD);
    vector->resize(10 * HELD);
    collect();
    check_held(held, vector->data());
    Vector().swap(*vector);
    check_reclaimed(held);
}

Test(cxx, a_collected_container_holds_its_elements)
{
    std::vector<void *, gc_allocator<void *>> on_the_stack;
    check_container(&on_the_stack);
}

Test(cxx, a_traceable_container_holds_its_elements_from_malloc_memory)
{
    check_container(new std::vector<void *, traceable_allocator<void *>>);
}

Test(cxx, an_array_of_numbers_is_not_scanned)
{
    std::vector<GC_word, gc_allocator<GC_word>> numbers(HELD);
    check_reclaimed(hold("an array of numbers", reinterpret_cast<slot *>(numbers.data()), HELD));
}

Test(cxx, exhaustion_and_overflow_throw)
{
    GC_set_warn_proc(GC_ignore_warn_proc);
    volatile size_t count = ((size_t)1 << 61) + 1;
    cr_assert_throw(gc_allocator<void *>().allocate(count), std::bad_alloc);
    cr_assert_throw(GC_reachable_here(new (UseGC) char[count]), std::bad_alloc);
}
