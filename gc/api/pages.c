// The heap page by page, which is what Boehm's interface calls a block. None takes a lock.
#include "gc/heap/object.h"

#include <gc/gc_mark.h>

static struct GC_hblk_s *block_at(size_t page)
{
    return (struct GC_hblk_s *)tam_page_address(page);
}

size_t GC_get_hblk_size(void)
{
    return TAM_PAGE;
}

void GC_apply_to_all_blocks(GC_walk_hblk_fn visit, void *data)
{
    for (size_t page = 0; page < tam_space_pages(); page++) {
        unsigned use = tam_page_entry(page).use;
        if (use == TAM_PAGE_CELLS || use == TAM_PAGE_LARGE_FIRST)
            visit(block_at(page), data);
    }
}

void GC_iterate_free_hblks(GC_walk_free_blk_fn visit, void *data)
{
    TAM_FOR_EACH_RUN (TAM_BITMAP_FREE, page, end, 0, tam_space_pages())
        visit(block_at(page), 0, data);
}

struct GC_hblk_s *GC_is_black_listed(struct GC_hblk_s *block, size_t bytes)
{
    (void)block, (void)bytes;
    return NULL;
}

static void count_if_marked(struct tam_object object, void *count)
{
    *(unsigned *)count += (unsigned)GC_is_marked(object.begin);
}

unsigned GC_count_set_marks_in_hblk(const void *address)
{
    const char *begin = tam_object_base(address);
    const void *place = begin ? begin : address;
    unsigned count = 0;
    if (tam_space_contains(place))
        tam_pages_visit_objects(tam_page_of(place), tam_page_of(place) + 1, count_if_marked,
                                &count);
    return count;
}

static GC_heap_section_type type_of(size_t page)
{
    if (tam_bitmap_test(TAM_BITMAP_FREE, page))
        return tam_bitmap_test(TAM_BITMAP_RESIDENT, page) ? GC_HEAP_SECTION_TYPE_FREE
                                                          : GC_HEAP_SECTION_TYPE_UNMAPPED;
    return tam_page_entry(page).use == TAM_PAGE_UNUSED ? GC_HEAP_SECTION_TYPE_PADDING
                                                       : GC_HEAP_SECTION_TYPE_USED;
}

void GC_foreach_heap_section_inner(GC_heap_section_proc visit, void *data)
{
    size_t pages = tam_space_pages();
    if (pages)
        visit(block_at(0), block_at(pages), GC_HEAP_SECTION_TYPE_WHOLE_SECT, data);
    for (size_t page = 0, end = 0; page < pages; page = end) {
        GC_heap_section_type type = type_of(page);
        while (++end < pages && type_of(end) == type)
            continue;
        visit(block_at(page), block_at(end), type, data);
    }
}
