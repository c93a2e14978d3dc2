// Small stacks are mapped in blocks, and the kernel merges large ones that are neighbours.
// Unmapping a stack would split its mapping, so a free one gives back its pages and keeps its
// addresses.
#include "roots/stacks/coroutine_memory.h"

#include "gc/os/memory.h"
#include "gc/os/slab.h"
#include "gc/os/vector.h"

#include <string.h>

// The kernel takes 2 ns to say whether a page has been written, touched or not. For a larger stack
// than this, that adds up to about as much as scanning a few frames.
#define LARGEST_IN_BLOCK (256 * TAM_KIB)
#define MOST_BLOCK_BYTES (32 * TAM_MIB)

struct tam_stack_block *tam_stack_blocks;

// By the logarithm of their size.
static struct size {
    TAM_VECTOR(struct tam_stack_memory) spare; // Has room for all that were ever handed out.
    size_t count;
    struct tam_stack_block *newest;
} sizes[__builtin_ctzll(TAM_LARGEST_STACK) + 1];
static struct tam_slab block_slab = {.size = sizeof(struct tam_stack_block)};

static char *map(size_t bytes)
{
    char *begin = tam_os_map(bytes);
    if (begin)
        tam_os_advise_huge_pages(begin, bytes, false);
    return begin;
}

// Blocks double in size, so that a program with few stacks maps little more than it asks for.
static struct tam_stack_block *new_block(size_t stride, size_t stacks_so_far)
{
    size_t capacity =
        tam_min(tam_max(stacks_so_far, 1), tam_min(MOST_BLOCK_BYTES / stride, TAM_BLOCK_STACKS));
    char *begin;
    while (!(begin = map(capacity * stride)) && capacity > 1)
        capacity /= 2;
    if (!begin)
        return NULL;
    struct tam_stack_block *block = tam_slab_take(&block_slab);
    if (!block) {
        tam_os_unmap(begin, capacity * stride);
        return NULL;
    }
    *block = (struct tam_stack_block){
        .next = tam_stack_blocks, .begin = begin, .stride = stride, .capacity = capacity};
    return tam_stack_blocks = block;
}

static struct tam_stack_memory new_stack(struct size *size, size_t bytes)
{
    size_t stride = tam_os_page_size() + bytes;
    if (bytes > LARGEST_IN_BLOCK) {
        char *guard = map(stride);
        return (struct tam_stack_memory){.low = guard ? tam_stack_make_guard(guard) : NULL};
    }
    if (!size->newest || size->newest->used == size->newest->capacity)
        size->newest = new_block(stride, size->count);
    struct tam_stack_block *block = size->newest;
    return (struct tam_stack_memory){
        block ? tam_stack_make_guard(block->begin + block->used++ * stride) : NULL, block};
}

struct tam_stack_memory tam_stack_memory_take(size_t *bytes)
{
    if (*bytes > TAM_LARGEST_STACK)
        return (struct tam_stack_memory){0};
    size_t rounded = tam_max(TAM_SMALLEST_STACK, tam_os_page_size());
    while (rounded < *bytes)
        rounded *= 2;
    *bytes = rounded;
    struct size *size = &sizes[__builtin_ctzll(rounded)];
    if (size->spare.count > 0)
        return size->spare.items[--size->spare.count];
    if (!tam_vector_reserve(&size->spare, size->count + 1))
        return (struct tam_stack_memory){0};
    struct tam_stack_memory memory = new_stack(size, rounded);
    size->count += memory.low != NULL;
    return memory;
}

// Pages cannot be given back if the program has locked them, for one.
void tam_stack_memory_give(struct tam_stack_memory memory, size_t bytes)
{
    struct size *size = &sizes[__builtin_ctzll(bytes)];
    if (!tam_os_release(memory.low, bytes)) {
        if (!memory.block) {
            tam_os_unmap(memory.low - tam_os_page_size(), tam_os_page_size() + bytes);
            size->count--;
            return;
        }
        memset(memory.low, 0, bytes);
    }
    size->spare.items[size->spare.count++] = memory;
}
