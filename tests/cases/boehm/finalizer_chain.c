// A dropped chain of 5 objects with ordered finalizers is gone within 15 automatic collections.
#include "case.h"

enum { CHAINS = 200, LINKS = 5 };

static slot lists[64], heads[CHAINS], garbage;
static size_t finalized;

static void count(void *object, void *unused)
{
    (void)object, (void)unused;
    finalized++;
}

OUTLINE void push(slot *list, GC_finalization_proc finalizer)
{
    void **node = GC_MALLOC(24);
    CHECK(node, "GC_malloc returned NULL");
    *node = *list;
    *list = node;
    if (finalizer)
        GC_REGISTER_FINALIZER(node, finalizer, NULL, NULL, NULL);
}

int main(void)
{
    GC_INIT();
    for (int i = 0; i < 500000; i++) // 16 MiB that stays live.
        push(&lists[i % 64], NULL);
    for (int i = 0; i < CHAINS * LINKS; i++)
        push(&heads[i % CHAINS], count);
    drop(heads, CHAINS);
    scrub();

    GC_word first = GC_get_gc_no();
    size_t bytes = 0;
    for (; finalized < CHAINS * LINKS * 9 / 10 && GC_get_gc_no() - first < 200; bytes += 256)
        CHECK((garbage = GC_MALLOC(250)), "GC_malloc returned NULL");
    unsigned long collections = GC_get_gc_no() - first;
    printf("%lu collections, %zu MiB\n", collections, bytes / MIB);
    CHECK(collections <= 15,
          "the chains took %lu collections and %zu MiB of allocation to finalize", collections,
          bytes / MIB);
    return pass();
}
