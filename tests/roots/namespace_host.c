// Usage: namespace_host LIBRARY default|new
// Loads the collector into the default namespace or a new one, and checks that this program's data
// and TLS are roots.
#include "tests/support/system.h"

#include <gc.h>

#include <link.h>

#define CALL(function) ((__typeof__(function) *)symbol(tamis, #function))

enum { COUNT = 100 };

static void *tamis;
static void *volatile in_data[COUNT];
static __thread void *volatile in_tls[COUNT];
static GC_hidden_pointer links[2 * COUNT];

OUTLINE void fill(void *volatile *slots, GC_hidden_pointer *own_links)
{
    for (size_t i = 0; i < COUNT; i++) {
        slots[i] = CALL(GC_malloc)(32);
        own_links[i] = GC_HIDE_POINTER(slots[i]);
        CALL(GC_general_register_disappearing_link)((void **)&own_links[i], slots[i]);
    }
}

OUTLINE size_t count_survivors(void)
{
    CALL(GC_gcollect)();
    size_t alive = 0;
    for (size_t i = 0; i < sizeof links / sizeof *links; i++)
        alive += links[i] != 0;
    return alive;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3, "usage: namespace_host LIBRARY default|new");
    tamis = dlmopen(strcmp(argv[2], "new") == 0 ? LM_ID_NEWLM : LM_ID_BASE, argv[1], RTLD_NOW);
    CHECK(tamis, "dlmopen: %s", dlerror());
    fill(in_data, links);
    fill(in_tls, links + COUNT);
    CHECK(count_survivors() == 2 * (size_t)COUNT, "live objects were collected");
    for (size_t i = 0; i < COUNT; i++)
        in_data[i] = in_tls[i] = NULL;
    CHECK(count_survivors() < COUNT / 5, "garbage was kept");
    return 0;
}
