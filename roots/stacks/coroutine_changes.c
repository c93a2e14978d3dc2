#include "roots/stacks/coroutine_changes.h"

#include "gc/os/memory.h"
#include "gc/os/pinned.h"
#include "gc/os/system.h"
#include "gc/os/write_tracking.h"

// A pause scans this many in a quarter of a millisecond, which is not worth a fault for each one
// that is resumed.
enum { FEW_STACKS = 1024 };

struct tam_coroutine_list tam_coroutines;

static struct tam_stack_block *next_to_protect;
static bool unchecked; // Pages have been protected since the last look for pinned ones.

static struct tamis_stack **slot_at(struct tam_stack_block *block, const char *address)
{
    return &block->stacks[(size_t)(address - block->begin) / block->stride];
}

static char *used_end(const struct tam_stack_block *block)
{
    return block->begin + block->used * block->stride;
}

static void move_to(struct tamis_stack *stack, size_t place)
{
    struct tamis_stack *other = tam_coroutines.stacks.items[place];
    other->place = stack->place;
    tam_coroutines.stacks.items[other->place] = other;
    stack->place = place;
    tam_coroutines.stacks.items[place] = stack;
}

bool tam_coroutine_enlist(struct tamis_stack *stack)
{
    stack->place = tam_coroutines.stacks.count;
    if (!tam_vector_push(&tam_coroutines.stacks, stack))
        return false;
    if (stack->block) {
        *slot_at(stack->block, stack->low) = stack;
        tam_coroutines.in_blocks++;
    }
    return true;
}

void tam_coroutine_delist(struct tamis_stack *stack)
{
    tam_coroutine_unsettle(stack);
    move_to(stack, --tam_coroutines.stacks.count);
    if (stack->block) {
        *slot_at(stack->block, stack->low) = NULL;
        tam_coroutines.in_blocks--;
    }
}

void tam_coroutine_settle(struct tamis_stack *stack)
{
    tam_assert(tam_coroutine_is_watched(stack) && !tam_coroutine_is_settled(stack) && !unchecked);
    move_to(stack, tam_coroutines.settled++);
    tam_coroutines.settled_bytes += stack->scanned_bytes;
}

void tam_coroutine_unsettle(struct tamis_stack *stack)
{
    if (!tam_coroutine_is_settled(stack))
        return;
    move_to(stack, --tam_coroutines.settled);
    tam_coroutines.settled_bytes -= stack->scanned_bytes;
}

void tam_coroutines_unsettle_all(void)
{
    tam_coroutines.settled = tam_coroutines.settled_bytes = 0;
}

static void stop_watching(void)
{
    for (struct tam_stack_block *block = tam_stack_blocks; block; block = block->next)
        block->is_watched = false;
    tam_coroutines_unsettle_all();
    next_to_protect = NULL;
    unchecked = false;
}

static void note_written(const char *begin, const char *end, void *block)
{
    for (struct tamis_stack **slot = slot_at(block, begin), **last = slot_at(block, end - 1);
         slot <= last; slot++)
        if (*slot)
            tam_coroutine_unsettle(*slot);
}

// This fails if the block is no longer registered, as in a forked child or once the tracking has
// been closed, even if it has been opened again.
static bool collect_written(struct tam_stack_block *block, bool protects)
{
    return tam_tracking_visit_written_sparsely(block->begin, used_end(block), protects,
                                               note_written, block);
}

void tam_coroutines_begin_protecting(void)
{
    next_to_protect = tam_coroutines.in_blocks >= FEW_STACKS ? tam_stack_blocks : NULL;
}

static bool protect(struct tam_stack_block *block)
{
    if (!block->is_watched)
        block->is_watched = tam_tracking_register(block->begin, block->capacity * block->stride);
    unchecked = true;
    return !block->is_watched || collect_written(block, true);
}

bool tam_coroutines_protect(uint64_t deadline_ns)
{
    tam_assert_held(&tam_collector_lock);
    if (next_to_protect && !tam_tracking_intact())
        stop_watching();
    while (next_to_protect) {
        struct tam_stack_block *block = next_to_protect;
        next_to_protect = block->next;
        if (!protect(block))
            stop_watching();
        if (tam_now_ns() >= deadline_ns)
            break;
    }
    return !next_to_protect;
}

// The kernel writes these without a fault, so their protection means nothing.
static void unprotect_pinned(const char *begin, const char *end, void *succeeded)
{
    for (struct tam_stack_block *block = tam_stack_blocks; block; block = block->next) {
        uintptr_t low =
            tam_max(tam_align_down((uintptr_t)begin, tam_os_page_size()), (uintptr_t)block->begin);
        uintptr_t high =
            tam_min(tam_align_up((uintptr_t)end, tam_os_page_size()), (uintptr_t)used_end(block));
        if (block->is_watched && low < high && !tam_tracking_unprotect((void *)low, high - low))
            *(bool *)succeeded = false;
    }
}

void tam_coroutines_check_protection(void)
{
    bool succeeded = true;
    if (unchecked &&
        !(tam_tracking_intact() && tam_os_visit_pinned(unprotect_pinned, &succeeded) && succeeded))
        stop_watching();
    next_to_protect = NULL;
    unchecked = false;
}

void tam_coroutines_find_written(void)
{
    // Once most stacks are gone, scanning the rest is quicker than asking about all their blocks.
    if (tam_coroutines.settled < FEW_STACKS / 2)
        tam_coroutines_unsettle_all();
    else if (!tam_tracking_intact())
        stop_watching();
    for (struct tam_stack_block *block = tam_stack_blocks; block && tam_coroutines.settled;
         block = block->next)
        if (block->is_watched && !collect_written(block, false))
            stop_watching();
}
