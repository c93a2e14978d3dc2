#include "gc/heap/holes_loop.h"

size_t tam_holes_list(struct tam_hole holes[TAM_MOST_HOLES], struct tam_hole_search *search,
                      size_t first)
{
    return tam_holes_loop(holes, search, first, tam_holes_step);
}
