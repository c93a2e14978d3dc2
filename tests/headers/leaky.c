// Leaks the blocks from one line, and frees all others.
#include <gc/leak_detector.h>

#include <stdio.h>

int main(void)
{
    GC_set_find_leak(1);
    GC_INIT();
    static char *volatile block;
    for (int i = 0; i < 10; i++) {
        block = realloc(calloc(2, 8), 100);
        free(block);
        block = strdup("freed");
        free(block);
        block = malloc(40), printf("%d\n", __LINE__);
    }
    CHECK_LEAKS();
    return 0;
}
