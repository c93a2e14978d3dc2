// Prints "ok" if glibc's questions and requests to its allocator are answered about the one in use.
#include "../support/check.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" // Old versions have only mallinfo.

int main(void)
{
    CHECK(mallopt(M_ARENA_MAX, 1) == 1, "mallopt failed");
    int before = mallinfo().uordblks;
    void *volatile block = malloc(MIB / 2);
    int taken = mallinfo().uordblks - before;
    CHECK(taken >= (int)MIB / 2 && taken < (int)MIB, "mallinfo counts %d bytes", taken);
    free(block);
    CHECK(mallinfo().uordblks == before, "mallinfo counts a freed block");
    CHECK(malloc_trim(0) == 1, "malloc_trim found nothing to give back");
    CHECK(malloc_trim(0) == 0, "malloc_trim gave the same back twice");

    char text[1024] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    CHECK(malloc_info(0, stream) == 0 && fclose(stream) == 0 && strstr(text, "</malloc>"),
          "malloc_info wrote '%s'", text);
    puts("ok");
}
