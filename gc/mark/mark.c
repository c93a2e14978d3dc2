#include "gc/mark/mark.h"

#include "gc/mark/descriptor.h"
#include "gc/mark/watch.h"
#include "gc/mark/work.h"

struct tam_marker tam_leader = {.is_leader = true};

void tam_mark_begin(bool young, int (*should_stop)(void))
{
    tam_my_marker = &tam_leader;
    if (!young)
        tam_space.colour ^= TAM_PINNED;
    tam_work_begin(should_stop);
}

// Queues the objects of a block whose states have all of these colour bits.
static void push_coloured(const struct tam_page *block, unsigned colours)
{
    size_t bytes = tam_block_cell_bytes(block);
    const char *cell = tam_block_address(block);
    for (size_t left = tam_block_cells(block); left > 0; left--, cell += bytes) {
        unsigned state = tam_state_load(cell);
        if ((state & colours) == colours && state != TAM_STATE_CACHED)
            tam_marker_push(&tam_leader, cell, tam_state_shape(state));
    }
}

// Keeps the leader's stack short, and the objects just queued in the cache.
static void drain_if_deep(void)
{
    enum { DEEP = 4096 };
    if (tam_leader.stack.count > DEEP)
        tam_work_drain(&tam_leader);
}

static void push_referents(struct tam_object object, void *unused)
{
    (void)unused;
    tam_mark_referents(object);
}

// Of a plain large object, only the pages that were written need scanning.
static void push_written(const struct tam_page *block)
{
    size_t page = tam_block_number(block);
    size_t end = page + tam_block_pages(block);
    if (!tam_block_is_large(block) ||
        tam_state_shape(tam_state_load(tam_block_address(block))) != TAM_SHAPE_WHOLE) {
        if (tam_bitmap_find(TAM_BITMAP_GUARDED, false, page, end) < end)
            push_coloured(block, tam_space.colour);
        return;
    }
    if (!tam_survives(tam_block_address(block)))
        return;
    while ((page = tam_bitmap_find(TAM_BITMAP_GUARDED, false, page, end)) < end) {
        const char *begin = tam_page_address(page);
        page = tam_bitmap_find(TAM_BITMAP_GUARDED, true, page, end);
        tam_mark_span(&tam_leader, tam_span_between(begin, tam_page_address(page), TAM_REACH_HEAP));
    }
}

void tam_mark_heap_roots(bool young)
{
    TAM_FOR_EACH_BLOCK (block) {
        const struct tam_kind *kind = &tam_kinds[block->kind];
        if (tam_kind_is_leaf(kind) && !block->mixed)
            continue;
        if (kind->keeps_referents)
            tam_block_visit_objects(block, push_referents, NULL);
        else if (young)
            push_written(block);
        else if (kind->pinned || block->mixed)
            push_coloured(block, TAM_PINNED);
        drain_if_deep();
    }
}

static bool scan_leftovers(void)
{
    bool any = false;
    for (tam_grey grey; (grey = tam_work_take_leftover()); any = true) {
        const char *object = (const char *)tam_space.base + tam_grey_offset(grey);
        tam_watch_fire(object);
        tam_mark_referents(tam_object_starting_at(object));
    }
    return any;
}

// With no memory for a deeper stack, marking still ends: each pass marks more.
static bool recover_lost_objects(void)
{
    if (!tam_work_take_loss())
        return false;
    TAM_FOR_EACH_BLOCK (block) {
        push_coloured(block, tam_space.colour);
        drain_if_deep();
    }
    return true;
}

bool tam_mark_drain(void)
{
    do
        tam_work_drain(&tam_leader);
    while (!tam_work_abandoned() && (scan_leftovers() || recover_lost_objects()));
    return !tam_work_abandoned();
}

void tam_mark_referents(struct tam_object object)
{
    tam_scan_object(&tam_leader, object.begin, tam_watch_true_shape(object), TAM_SCAN_NOW);
}

void tam_mark_end(void)
{
    tam_my_marker = NULL;
    tam_watch_end();
    tam_work_end();
    tam_leader.stack.count = 0;
    tam_vector_trim(&tam_leader.stack);
}
