/* Finalizers and weak references by the million. */
#include "bench.h"

enum { OBJECTS = 3000000, SLOTS = 200000 };

static uint64_t finalized;

static void count(void *object, void *unused)
{
    (void)object, (void)unused;
    __atomic_fetch_add(&finalized, 1, __ATOMIC_RELAXED);
}

int main(void)
{
    GC_INIT();
    void **strong = GC_MALLOC(SLOTS * sizeof *strong);
    for (int i = 0; i < OBJECTS; i++) {
        void *object = GC_MALLOC(40);
        void **reference = GC_MALLOC_ATOMIC(sizeof *reference);
        *reference = object;
        GC_general_register_disappearing_link(reference, object);
        if (i % 2)
            GC_register_finalizer_no_order(object, count, NULL, NULL, NULL);
        strong[i % SLOTS] = i % 3 ? object : reference;
    }
    GC_gcollect();
    GC_invoke_finalizers();
    return report(finalized > (OBJECTS - SLOTS) * 0.99 / 2 && strong[1]);
}
