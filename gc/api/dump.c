// The collector's state as text on standard output, for a person at a debugger.
#include "gc/alloc/cache.h"
#include "gc/os/lock.h"
#include "gc/weak/finalizers.h"
#include "gc/weak/links.h"

#include <gc/gc_inline.h>

static void count_object(struct tam_object object, void *count)
{
    (void)object;
    ++*(size_t *)count;
}

static size_t objects_in(struct tam_page *block)
{
    size_t count = 0;
    tam_block_visit_objects(block, count_object, &count);
    return count;
}

static void dump_kind(unsigned kind)
{
    size_t blocks = 0;
    size_t objects = 0;
    size_t bytes = 0;
    TAM_FOR_EACH_BLOCK (block) {
        if (block->kind != kind)
            continue;
        size_t count = objects_in(block);
        blocks++;
        objects += count;
        bytes += count * tam_block_cell_bytes(block);
    }
    if (blocks)
        GC_printf("Kind %u: %zu objects of %zu bytes in all, in %zu blocks\n", kind, objects, bytes,
                  blocks);
}

void GC_dump_named(const char *name)
{
    if (name)
        GC_printf("Tamis dump: %s\n", name);
    else
        GC_printf("Tamis dump: after collection %lu\n", GC_gc_no);
    GC_printf(
        "Heap: %zu bytes, %zu free, %zu given back, %zu allocated since the last collection\n",
        GC_get_heap_size(), GC_get_free_bytes(), GC_get_unmapped_bytes(), GC_get_bytes_since_gc());
    for (unsigned kind = 0; kind < tam_kind_count; kind++)
        dump_kind(kind);
    GC_printf("Short links: %zu, long links: %zu, finalizers: %zu registered and %zu ready\n",
              tam_table_count(&tam_short_links), tam_table_count(&tam_long_links),
              tam_table_count(&tam_finalizables), tam_finalizers_ready());
}

void GC_dump(void)
{
    TAM_LOCK_SCOPE();
    GC_dump_named(NULL);
}

void GC_dump_regions(void)
{
    GC_printf("Heap: %p to %p\n", (void *)tam_page_address(0),
              (void *)tam_page_address(tam_space_pages()));
    TAM_FOR_EACH_BLOCK (block)
        GC_printf("Block %p: kind %u, %zu of %zu cells of %zu bytes in use\n",
                  (void *)tam_block_address(block), block->kind, objects_in(block),
                  tam_block_cells(block), tam_block_cell_bytes(block));
}

static void dump_links(const char *sort, const struct tam_table *links)
{
    TAM_FOR_EACH_ENTRY (struct tam_link, link, links, false)
        GC_printf("%s link at %p to %p\n", sort, (void *)link->entry.key, link->target);
}

void GC_dump_finalization(void)
{
    dump_links("Short", &tam_short_links);
    dump_links("Long", &tam_long_links);
    TAM_FOR_EACH_ENTRY (struct tam_finalizable, each, &tam_finalizables, false)
        GC_printf("Finalizer for %p, with data %p\n", (void *)each->entry.key,
                  each->finalizer.data);
}

static void print_cells(void **cell)
{
    for (; cell; cell = *cell)
        GC_printf("Free cell at %p\n", (void *)cell);
}

// Each thread has its own lists, and only the caller's can be read safely.
void GC_print_free_list(int kind, size_t granules)
{
    if ((unsigned)kind >= tam_kind_count || granules > TAM_MAX_CELL / TAM_GRANULE)
        return;
    struct tam_shelf shelf = tam_cache_shelf(tam_my_cache, (unsigned)kind);
    unsigned size_class = tam_class_for(granules * TAM_GRANULE);
    if (shelf.runs)
        print_cells(shelf.runs[size_class].free);
    if (shelf.bins)
        print_cells(shelf.bins[size_class].first);
}
