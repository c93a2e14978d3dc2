// 2,000 connections, each with a 1 MiB pointer-free buffer of which only the start is used.
#include "../workloads/bench.h"

enum { CONNECTIONS = 2000, BUFFER_BYTES = 1 << 20, USED = 2000 };

int main(void)
{
    GC_INIT();
    char **buffers = GC_MALLOC(CONNECTIONS * sizeof *buffers);
    uint64_t sum = 0;
    for (int i = 0; i < CONNECTIONS; i++)
        buffers[i] = memset(GC_MALLOC_ATOMIC(BUFFER_BYTES), i % 100, USED);
    for (int i = 0; i < CONNECTIONS; i++)
        sum += buffers[i][USED / 2];
    return report(sum);
}
