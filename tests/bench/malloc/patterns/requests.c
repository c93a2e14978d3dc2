// Builds one reply after another, of 1 to 16 MiB, in a buffer that grows by half each time.
#include "pattern.h"

int main(void)
{
    uint64_t state = 1;
    size_t sum = 0;
    for (int i = 0; i < 3000; i++) {
        size_t wanted = draw_size(&state, (size_t)1 << 20, 4);
        unsigned char *buffer = NULL;
        for (size_t length = 0, room = 16; room < wanted; length = room, room += room / 2) {
            unsigned char *longer = realloc(buffer, room);
            if (!longer)
                abort();
            buffer = longer;
            memset(buffer + length, i, room - length);
        }
        sum += last_use(buffer);
    }
    printf("%zu\n", sum);
}
