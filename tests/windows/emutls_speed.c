// Usage: emutls_speed TAMIS_DLL LIBGCC_DLL
// Times the same accesses to emulated TLS under each runtime, in turn, and prints the best of each.
#include "tests/support/system.h"

#include <windows.h>

enum { CALLS = 2000000, ROUNDS = 15 };

static double time_ns(void (*touch)(void))
{
    LARGE_INTEGER began, ended, frequency;
    QueryPerformanceFrequency(&frequency);
    QueryPerformanceCounter(&began);
    for (int i = 0; i < CALLS; i++)
        touch();
    QueryPerformanceCounter(&ended);
    return (double)(ended.QuadPart - began.QuadPart) * 1e9 / (double)frequency.QuadPart / CALLS;
}

static void compare(void *modules[2], const char *function, int accesses)
{
    double best[2] = {1e9, 1e9};
    for (int round = 0; round < 2 * ROUNDS; round++) {
        double ns = time_ns((void (*)(void))symbol(modules[round % 2], function)) / accesses;
        best[round % 2] = ns < best[round % 2] ? ns : best[round % 2];
    }
    printf("%-15s Tamis %5.2f ns, libgcc %5.2f ns: %.2fx as fast\n", function, best[0], best[1],
           best[1] / best[0]);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3, "usage: emutls_speed TAMIS_DLL LIBGCC_DLL");
    void *modules[] = {load(argv[1]), load(argv[2])};
    compare(modules, "touch_one", 1);
    compare(modules, "touch_eight", 8);
    compare(modules, "touch_exported", 1);
}
