// Drops 64 MiB of objects and prints what the settings made of it. With an argument, it first runs
// itself again as a set-id program would be run.
#include "tests/support/check.h"

#include <gc.h>

#include <stdlib.h>

enum { NOBODY = 65534, CANNOT_CHANGE_GROUP = 77 };

int main(int argc, char **argv)
{
    if (argc > 1) {
        if (getgid() == NOBODY || setegid(NOBODY) != 0)
            return CANNOT_CHANGE_GROUP;
        execl(argv[0], argv[0], NULL);
        fail("cannot run %s", argv[0]);
    }
    GC_INIT();
    GC_set_warn_proc(GC_ignore_warn_proc);
    printf("initial=%zu divisor=%lu interior=%d leaks=%d ", GC_get_heap_size() / MIB,
           GC_get_free_space_divisor(), GC_get_all_interior_pointers(), GC_get_find_leak());
    for (int i = 0; i < 64; i++)
        GC_noop1((GC_word)GC_malloc_atomic(MIB));
    printf("collected=%d ", GC_get_gc_no() > 0);
    printf("fits=%d ", GC_malloc_atomic(100 * MIB) != NULL);
    GC_start_mark_threads();
    printf("helpers=%d ", GC_get_parallel());
    return 0;
}
