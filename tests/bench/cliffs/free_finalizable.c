// Buffers that have a finalizer in case they leak, but are freed by hand, beside a weak table.
#include "../workloads/bench.h"

enum { LINKS = 50000, BUFFERS = 50000, BUFFER_BYTES = 65536 };

static void release(void *buffer, void *data)
{
    (void)buffer, (void)data;
}

int main(void)
{
    GC_INIT();
    void **volatile strong = GC_MALLOC(LINKS * sizeof(void *));
    void **volatile weak = GC_MALLOC_ATOMIC(LINKS * sizeof(void *));
    for (int i = 0; i < LINKS; i++) {
        weak[i] = strong[i] = GC_MALLOC(16);
        GC_general_register_disappearing_link(&weak[i], strong[i]);
    }
    uint64_t sum = 0;
    for (int i = 0; i < BUFFERS; i++) {
        char *buffer = GC_MALLOC_ATOMIC(BUFFER_BYTES);
        GC_REGISTER_FINALIZER(buffer, release, NULL, NULL, NULL);
        sum += *(char *)memset(buffer, i % 100, 1000);
        GC_REGISTER_FINALIZER(buffer, NULL, NULL, NULL, NULL);
        GC_FREE(buffer);
    }
    return report(sum + (weak[7] == strong[7]));
}
