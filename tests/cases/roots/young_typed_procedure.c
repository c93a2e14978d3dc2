// A typed object's mark procedure is called by young collections too: what it follows may have
// changed.
#include "case.h"

#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

enum { COUNT = 20000 };

static slot **volatile objects[COUNT]; // Each leads to one slot in malloc memory.

static struct GC_ms_entry *follow(GC_word *object, struct GC_ms_entry *top,
                                  struct GC_ms_entry *limit, GC_word unused)
{
    (void)unused;
    void **side = (void **)object[0];
    return side ? GC_MARK_AND_PUSH(*side, top, limit, side) : top;
}

OUTLINE void await_collection(void)
{
    for (GC_word number = GC_get_gc_no(); number == GC_get_gc_no();)
        GC_reachable_here(GC_MALLOC(200));
}

int main(void)
{
    setenv("TAMIS_YOUNG", "always", 1);
    GC_INIT();
    GC_make_descriptor(&(GC_word){2}, 2);
    GC_word descriptor = GC_MAKE_PROC(GC_new_proc(follow), 0);
    for (size_t i = 0; i < COUNT; i++) {
        objects[i] = GC_malloc_explicitly_typed(16, descriptor);
        *objects[i] = calloc(1, sizeof(slot));
    }
    await_collection();
    await_collection();
    struct batch *b = batch_new("behind a mark procedure", COUNT);
    GC_disable();
    for (size_t i = 0; i < COUNT; i++)
        **objects[i] = batch_object(b, i);
    GC_enable();
    await_collection();
    for (size_t i = 0; i < COUNT; i++)
        check_object(b, i, **objects[i]);
    return pass();
}
