#include "gc/heap/cull_loop.h"

struct tam_remains tam_cull(size_t page)
{
    return tam_cull_loop(page, true);
}
