#include "gc/heap/sweep.h"

#include <string.h>

typedef uint8_t state_vector __attribute__((vector_size(16), may_alias));
typedef uint64_t word_vector __attribute__((vector_size(16)));

enum { VECTORS_PER_PAGE = TAM_PAGE / TAM_GRANULE / sizeof(state_vector) };

struct tally {
    size_t occupied;
    bool has_cached;
};

// Adjacent empty blocks, freed in one go.
struct gap {
    size_t begin;
    size_t end;
};

// Each half must sum to less than 256.
TAM_INLINE size_t sum_lanes(state_vector counts)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    word_vector halves = (word_vector)counts;
    return (halves[0] * ones >> 56) + (halves[1] * ones >> 56);
}

// Counts the cells whose states have any of the `kept` bits, and frees the others if `frees`.
TAM_INLINE struct tally tally_cells(const struct tam_page *block, uint8_t kept, bool frees)
{
    state_vector *states = (state_vector *)tam_state_at(tam_block_address(block));
    state_vector occupied = {0};
    state_vector cached = {0};
    for (size_t pages = tam_classes[block->size_class].pages; pages > 0; pages--) {
#pragma GCC unroll 16
        for (size_t i = 0; i < VECTORS_PER_PAGE; i++, states++) {
            state_vector stays = (state_vector)((*states & kept) != 0);
            cached |= (state_vector)(*states == TAM_STATE_CACHED);
            occupied -= stays;
            if (frees)
                *states &= stays;
        }
    }
    word_vector any_cached = (word_vector)cached;
    return (struct tally){sum_lanes(occupied), any_cached[0] | any_cached[1]};
}

TAM_INLINE struct tally tally_block(const struct tam_page *block, enum tam_sweep sweep)
{
    bool frees = sweep != TAM_SWEEP_HAND_FREED;
    uint8_t kept = frees ? (uint8_t)tam_space.colour : UINT8_MAX;
    if (!tam_block_is_large(block))
        return frees ? tally_cells(block, kept, true) : tally_cells(block, kept, false);
    bool stays = tam_state_load(tam_block_address(block)) & kept;
    if (!stays && frees)
        tam_state_store(tam_block_address(block), TAM_STATE_FREE);
    return (struct tally){stays, false};
}

// Returns the block's occupied cells.
TAM_INLINE size_t sweep_block(struct tam_page *block, bool owned, enum tam_sweep sweep)
{
    if (sweep != TAM_SWEEP_ALL && !__atomic_load_n(&block->touched, __ATOMIC_RELAXED))
        return tam_block_cells(block) - block->free_cells;
    struct tally tally = tally_block(block, sweep);
    if (owned)
        return tally.occupied;
    block->free_cells = (uint16_t)(tam_block_cells(block) - tally.occupied);
    // A cached cell can become a young object at any time.
    if (sweep != TAM_SWEEP_HAND_FREED)
        block->touched = tally.has_cached;
    return tally.occupied;
}

static void free_gap(struct gap gap)
{
    if (gap.begin < gap.end)
        tam_block_free_pages(gap.begin, gap.end - gap.begin);
}

// Lists were built newest first; low addresses should be used first.
static void reverse_vacant_lists(void)
{
    for (size_t kind = 0; kind < tam_kind_count; kind++) {
        for (size_t size_class = 1; size_class < TAM_CLASSES; size_class++) {
            uint32_t *head = &tam_kinds[kind].vacant[size_class];
            uint32_t rest = *head;
            for (*head = 0; rest;) {
                uint32_t next = tam_space.pages[rest].next;
                tam_space.pages[rest].next = *head;
                *head = rest;
                rest = next;
            }
        }
    }
}

struct tam_census tam_sweep(enum tam_sweep sweep, bool thrifty)
{
    struct tam_census census = {0};
    struct gap gap = {0};
    for (size_t kind = 0; kind < tam_kind_count; kind++)
        memset(tam_kinds[kind].vacant, 0, sizeof tam_kinds[kind].vacant);

    TAM_FOR_EACH_BLOCK (block) {
        size_t page = tam_block_number(block);
        struct tam_kind *kind = &tam_kinds[block->kind];
        bool owned = __atomic_load_n(&block->owned, __ATOMIC_ACQUIRE);
        size_t occupied = sweep_block(block, owned, sweep);
        size_t bytes = occupied * tam_block_cell_bytes(block);
        if (tam_kind_is_leaf(kind)) {
            census.leaf += bytes;
        } else if (occupied) {
            census.scanned += bytes;
            census.exposed += tam_block_is_settled(block) ? 0 : bytes;
        }
        if (owned)
            continue;
        if (occupied == 0) {
            if (gap.end != page) {
                free_gap(gap);
                gap.begin = page;
            }
            gap.end = page + tam_block_pages(block);
        } else if (thrifty ? block->free_cells > 0 : !tam_block_is_dense(block)) {
            block->next = kind->vacant[block->size_class];
            kind->vacant[block->size_class] = (uint32_t)page;
        }
    }
    free_gap(gap);
    reverse_vacant_lists();
    return census;
}

static void erase_mark(struct tam_object object, void *context)
{
    (void)context;
    if (!tam_state_is_pinned(object.state))
        tam_state_store(object.begin, tam_state_shape(object.state));
    object.block->touched = true;
}

void tam_sweep_erase_marks(void)
{
    tam_heap_visit_objects(erase_mark, NULL);
}
