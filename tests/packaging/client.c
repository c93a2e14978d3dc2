// A program that knows only Boehm's interface. It allocates a gigabyte in a small heap.
#include <gc.h>

#include <stdio.h>

int main(void)
{
    GC_INIT();
    volatile long *kept = GC_MALLOC(sizeof *kept);
    *kept = 42;
    for (int i = 0; i < 1000000; i++)
        *(volatile long *)GC_MALLOC(i % 2 ? sizeof *kept : 2000) = 0;
    // Reading a variable makes the linker copy it into this program, where the library must find
    // it.
    if (*kept != 42 || GC_gc_no == 0 || GC_get_heap_size() > 100 << 20)
        return 1;
    puts("ok");
    return 0;
}
