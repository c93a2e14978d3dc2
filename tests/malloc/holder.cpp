// Prints "ok" only if memory from `new` is a root, in a collector that may be the program's own.
#include "../support/batch.h"

#include <gc/tamis_pool.h>

#include <vector>

int main()
{
    GC_INIT();
    void *own = tamis_pool_alloc(100);
    std::vector<void *> objects(HELD);
    batch *held = hold("a vector", objects.data(), HELD);
    collect();
    check_held(held, objects.data());
    objects = std::vector<void *>();
    check_reclaimed(held);
    tamis_pool_free(own);
    puts("ok");
}
