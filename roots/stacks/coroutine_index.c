// A reader without the lock may meet the tree in mid-change, or a record that has just been freed.
// Records are never unmapped and their links lead only to other records, so it is safe to go on;
// the version then tells it to try again.
#include "roots/stacks/coroutine_index.h"

#include "gc/os/lock.h"
#include "gc/os/system.h"

// No balanced tree is this deep, but links in mid-change may form a circle.
enum { DEEPEST_TREE = 256, MOST_TRIES = 1000 };

static struct tam_range_set stacks;
static uint32_t version; // Odd during a change.

static void begin_change(void)
{
    tam_assert_held(&tam_collector_lock);
    __atomic_store_n(&version, version + 1, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_RELEASE);
}

static void end_change(void)
{
    __atomic_store_n(&version, version + 1, __ATOMIC_RELEASE);
}

void tam_coroutine_index_add(struct tamis_stack *stack)
{
    // The same memory may be registered twice, but keys must differ.
    uintptr_t key = (uintptr_t)stack->low;
    for (const struct tam_range *other = tam_range_from(&stacks, key); other && other->begin == key;
         other = other->next)
        key++;
    stack->in_index.begin = key;
    begin_change();
    tam_range_link(&stacks, &stack->in_index);
    end_change();
}

void tam_coroutine_index_remove(struct tamis_stack *stack)
{
    begin_change();
    tam_range_unlink(&stacks, &stack->in_index);
    end_change();
}

struct tamis_stack *tam_coroutine_from(const void *address)
{
    return (struct tamis_stack *)tam_range_from(&stacks, (uintptr_t)address);
}

static struct tamis_stack *search(const char *sp)
{
    struct tam_range *below = NULL;
    struct tam_range *node = __atomic_load_n(&stacks.root, __ATOMIC_RELAXED);
    for (size_t depth = 0; node && depth < DEEPEST_TREE; depth++) {
        bool is_below = __atomic_load_n(&node->begin, __ATOMIC_RELAXED) < (uintptr_t)sp;
        if (is_below)
            below = node;
        node = __atomic_load_n(&node->children[is_below], __ATOMIC_RELAXED);
    }
    struct tamis_stack *stack = (struct tamis_stack *)below;
    return tam_coroutine_contains(stack, sp) ? stack : NULL;
}

struct tamis_stack *tam_coroutine_at(const char *sp)
{
    for (size_t try = 0; try < MOST_TRIES; try++) {
        uint32_t before = __atomic_load_n(&version, __ATOMIC_ACQUIRE);
        struct tamis_stack *stack = search(sp);
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (before % 2 == 0 && before == __atomic_load_n(&version, __ATOMIC_RELAXED))
            return stack;
        tam_cpu_relax();
    }
    return NULL;
}
