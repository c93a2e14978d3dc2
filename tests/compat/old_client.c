// Is built against the headers of release 0.1.0, and uses the two layouts that they made public.
#include <tamis.h>

#include <stdio.h>
#include <string.h>

struct link {
    struct link *next;
    size_t *number;
};

int main(void)
{
    enum { LINKS = 100000, GARBAGE_EACH = 50, UNTOUCHED = 0x5a };
    struct tamis_allocator *allocator = tamis_my_allocator();
    struct link *list = NULL;
    for (size_t i = 0; i < LINKS; i++) {
        struct link *link = tamis_malloc_inline(allocator, sizeof *link);
        *link = (struct link){list, tamis_malloc_atomic_inline(allocator, sizeof i)};
        *link->number = i;
        list = link;
        for (size_t j = 0; j < GARBAGE_EACH; j++) {
            size_t bytes = (i + j) % (TAMIS_INLINE_LIMIT + 16);
            memset(tamis_malloc_inline(allocator, bytes), 0xEE, bytes);
        }
    }
    size_t intact = 0;
    for (; list && *list->number == LINKS - 1 - intact; list = list->next)
        intact++;

    struct {
        struct tamis_stats stats;
        char beyond;
    } place = {.beyond = UNTOUCHED};
    tamis_get_stats(&place.stats);
    if (intact != LINKS || place.beyond != UNTOUCHED || place.stats.collections == 0 ||
        place.stats.collections > GC_get_gc_no() || GC_get_heap_size() > 100 << 20)
        return 1;
    puts("ok");
    return 0;
}
