#include "gc/malloc/trace.h"

#include "gc/cycle/pause.h"
#include "gc/heap/pool_arena.h"
#include "gc/malloc/mode.h"
#include "gc/malloc/trace_roots.h"
#include "gc/os/memory.h"
#include "gc/process/init.h"
#include "roots/report.h"
#include "roots/stacks/peek.h"
#include "roots/threads/thread.h"

// Interpreters keep tags in the bits above these, which no address in the pool has.
#define ADDRESS_MASK (((uintptr_t)1 << 47) - 1)

struct extent {
    char *begin;
    size_t bytes;
};

struct marking {
    struct tam_malloc_trace *trace;
    void (*look)(struct tam_malloc_trace *trace, void *context);
    void *context;
    uint64_t *marks; // A bit for each granule of the shared chunks. Private ones have their own.
    size_t marks_bytes;
    TAM_VECTOR(struct extent) grey;
    bool has_failed;
    bool is_done;
    bool must_repeat;
};

static struct tam_pool_block block_in_use(const void *address)
{
    struct tam_pool_block block = tam_pool_block_around(address);
    if (!block.begin || block.chunk->arena->kind != TAM_POOL_MALLOC)
        return (struct tam_pool_block){0};
    // A cell of a page or more may be a stack with a guard at its start.
    tam_word second = 0;
    if (block.span && block.bytes < TAM_POOL_PAGE)
        second = ((const tam_word *)block.begin)[1];
    else if (block.span)
        tam_peek(&second, block.begin + sizeof second, sizeof second);
    return block.span && second == block.span->seal ? (struct tam_pool_block){0} : block;
}

static struct tam_malloc_block describe(struct tam_pool_block block)
{
    size_t room = block.bytes - tam_malloc_mode.tag_bytes;
    struct tam_malloc_tag tag = {0};
    if (tam_malloc_mode.checks_leaks && block.bytes < TAM_POOL_PAGE)
        tag = *(const struct tam_malloc_tag *)(block.begin + room);
    else if (tam_malloc_mode.checks_leaks)
        tam_peek(&tag, block.begin + room, sizeof tag);
    return (struct tam_malloc_block){block.begin, tam_malloc_asked_bytes(tag, room), tag.stack};
}

// Such an address is likelier to be meant for the next block. Perl has pointers that lie a little
// before its structures, as it leaves out their first fields.
static bool is_in_slack(struct tam_pool_block block, uintptr_t address)
{
    size_t offset = address - (uintptr_t)block.begin;
    return tam_malloc_mode.checks_leaks && offset && offset > describe(block).bytes;
}

struct tam_malloc_block tam_malloc_block_reached_by(tam_word word)
{
    uintptr_t address = word & ADDRESS_MASK;
    struct tam_pool_block block = block_in_use((const void *)address);
    return block.begin && !is_in_slack(block, address) ? describe(block)
                                                       : (struct tam_malloc_block){0};
}

static size_t granule_of(struct tam_pool_block shared)
{
    return ((uintptr_t)shared.begin - tam_pool_space.base) / TAM_POOL_ALIGNMENT;
}

static bool is_marked(const struct marking *marking, struct tam_pool_block block)
{
    if (block.chunk->block_offset)
        return block.chunk->is_marked;
    size_t granule = granule_of(block);
    // Beyond the marks lies what a thread that runs on has mapped since.
    return granule / 8 >= marking->marks_bytes || marking->marks[granule / 64] >> granule % 64 & 1;
}

static void set_mark(struct marking *marking, struct tam_pool_block block)
{
    if (block.chunk->block_offset)
        block.chunk->is_marked = true;
    else
        marking->marks[granule_of(block) / 64] |= UINT64_C(1) << granule_of(block) % 64;
}

static void mark_words(struct marking *marking, const void *begin, const void *end)
{
    struct tam_pool_bounds bounds = tam_pool_bounds();
    const tam_word *word = (const tam_word *)tam_align_up((uintptr_t)begin, sizeof *word);
    for (; word + 1 <= (const tam_word *)end; word++) {
        uintptr_t address = *word & ADDRESS_MASK;
        if (address - bounds.begin >= bounds.bytes)
            continue;
        struct tam_pool_block block = tam_pool_block_around((const void *)address);
        if (!block.begin || is_marked(marking, block) || is_in_slack(block, address))
            continue;
        set_mark(marking, block);
        marking->has_failed |=
            !tam_vector_push(&marking->grey, (struct extent){block.begin, block.bytes});
    }
}

static void mark_range(const struct tam_root *range, void *marking)
{
    mark_words(marking, range->begin, range->end);
}

static void mark_root(const struct tam_root *root, void *context)
{
    struct marking *marking = context;
    marking->trace->root_bytes += (size_t)((const char *)root->end - (const char *)root->begin);
    mark_words(marking, root->begin, root->end);
}

static void drain(struct marking *marking)
{
    const struct tam_visit visit = {.visitor = mark_range, .context = marking};
    while (marking->grey.count) {
        struct extent block = marking->grey.items[--marking->grey.count];
        if (!block_in_use(block.begin).begin)
            continue;
        block.bytes -= tam_malloc_mode.tag_bytes;
        if (block.bytes + tam_malloc_mode.tag_bytes < TAM_POOL_PAGE)
            mark_words(marking, block.begin, block.begin + block.bytes);
        else
            tam_report_sparse(tam_report_copy, &visit, TAM_ROOT_POOL, block.begin,
                              block.begin + block.bytes);
    }
}

static void list_if_lost(struct marking *marking, const char *begin)
{
    struct tam_pool_block block = tam_pool_block_at(begin);
    if (block.begin && !is_marked(marking, block) && block_in_use(begin).begin)
        marking->has_failed |= !tam_vector_push(&marking->trace->lost, describe(block));
}

static void list_lost_in(struct marking *marking, struct tam_pool_chunk *chunk)
{
    if (chunk->block_offset) {
        list_if_lost(marking, (char *)chunk + chunk->block_offset);
        return;
    }
    for (size_t page = TAM_POOL_HEADER_PAGES; page < TAM_POOL_PAGES; page++) {
        const char *begin = tam_pool_page_address(chunk, page);
        const struct tam_pool_span *span = tam_pool_span_of(begin);
        if (chunk->pages.lengths[page])
            list_if_lost(marking, begin);
        else if (page % TAM_POOL_SPAN_PAGES == 0)
            for (size_t offset = 0; offset < span->reach; offset += span->cell_bytes)
                list_if_lost(marking, begin + offset);
    }
}

static bool mark(struct marking *marking)
{
    TAM_FOR_EACH_POOL_CHUNK (chunk)
        chunk->is_marked = false;
    const struct tam_malloc_trace *trace = marking->trace;
    if (!(trace->visit_roots ? trace->visit_roots : tam_malloc_visit_roots)(mark_root, marking))
        return false;
    drain(marking);
    TAM_FOR_EACH_POOL_CHUNK (chunk)
        if (chunk->arena->kind == TAM_POOL_MALLOC)
            list_lost_in(marking, chunk);
    return !marking->has_failed;
}

// The roots are listed first, which leaves out the memory that is mapped for the marking.
static void mark_and_look(void *argument)
{
    struct marking *marking = argument;
    if (tam_malloc_roots_open(&marking->trace->is_exact)) {
        marking->marks_bytes = tam_pool_space.bytes / TAM_POOL_ALIGNMENT / 8 + sizeof(uint64_t);
        marking->marks = tam_os_map(marking->marks_bytes);
    }
    marking->is_done = marking->marks && mark(marking);
    marking->must_repeat = marking->is_done && !tam_world_has_stayed_still();
    marking->is_done &= !marking->must_repeat;
    if (marking->marks)
        tam_os_unmap(marking->marks, marking->marks_bytes);
    tam_vector_free(&marking->grey);
    if (marking->is_done && marking->look)
        marking->look(marking->trace, marking->context);
    tam_malloc_roots_close();
}

bool tam_malloc_trace(struct tam_malloc_trace *trace,
                      void (*look)(struct tam_malloc_trace *trace, void *context), void *context)
{
    tam_ensure_initialized();
    if (!tam_thread_self())
        return false;
    struct marking marking;
    do {
        marking = (struct marking){.trace = trace, .look = look, .context = context};
        trace->lost.count = trace->root_bytes = 0;
        tam_collect_hold_still(mark_and_look, &marking);
    } while (marking.must_repeat);
    return marking.is_done;
}
