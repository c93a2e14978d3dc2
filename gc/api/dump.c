// The collector's state as text on standard output, for a person at a debugger.
#include "gc/alloc/allocate.h"
#include "gc/os/lock.h"
#include "gc/weak/finalizers.h"
#include "gc/weak/links.h"

#include <gc/gc_inline.h>

struct sum {
    unsigned kind;
    size_t objects;
    size_t bytes;
};

static void add_to_sum(struct tam_object object, void *context)
{
    struct sum *sum = context;
    if (object.page->kind == sum->kind) {
        sum->objects++;
        sum->bytes += object.bytes;
    }
}

static void dump_kind(unsigned kind)
{
    struct sum sum = {.kind = kind};
    tam_heap_visit_objects(add_to_sum, &sum);
    if (sum.objects)
        GC_printf("Kind %u: %zu objects of %zu bytes in all\n", kind, sum.objects, sum.bytes);
}

void GC_dump_named(const char *name)
{
    if (name)
        GC_printf("Tamis dump: %s\n", name);
    else
        GC_printf("Tamis dump: after collection %zu\n", GC_gc_no);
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
    for (size_t page = 0, end; page < tam_space_pages(); page = end) {
        struct tam_page entry = tam_page_entry(page);
        end = page + (entry.use == TAM_PAGE_LARGE_FIRST ? entry.pages : 1);
        while (entry.use == TAM_PAGE_CELLS && end < tam_space_pages() &&
               tam_space.pages[end].use == TAM_PAGE_CELLS &&
               tam_space.pages[end].kind == entry.kind)
            end++;
        if (entry.use == TAM_PAGE_UNUSED)
            continue;
        struct sum sum = {.kind = entry.kind};
        tam_pages_visit_objects(page, end, add_to_sum, &sum);
        GC_printf("Pages %p to %p: kind %u, %zu objects of %zu bytes in all\n",
                  (void *)tam_page_address(page), (void *)tam_page_address(end), sum.kind,
                  sum.objects, sum.bytes);
    }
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

// Each thread has its own free space, and only the caller's can be read safely.
void GC_print_free_list(int kind, size_t granules)
{
    struct tam_cache *cache = tam_my_cache;
    if (!cache || (unsigned)kind >= tam_kind_count || granules > TAM_MAX_CELL_GRANULES)
        return;
    unsigned size_class = tam_class_for(granules * TAM_GRANULE);
    size_t bytes = tam_class_bytes(size_class);
    cache->editing = tam_binned_cell(cache, (size_t)kind, size_class); // So the bins stay its own.
    tam_compiler_barrier();
    for (void **cell = tam_binned_cell(cache, (size_t)kind, size_class); cell; cell = *cell)
        GC_printf("Free cell at %p\n", (void *)cell);
    tam_edit_finish(cache);
    if (!cache->supplies[kind])
        return;
    const struct tamis_hole *hole =
        cache->supplies[kind]->runs[tam_first_tier(size_class, false)].hole;
    for (char *cell = hole->cursor; (size_t)(hole->limit - cell) >= bytes; cell += bytes)
        GC_printf("Free cell at %p\n", (void *)cell);
}
