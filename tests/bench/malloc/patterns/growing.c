// Appends to several buffers in turn, with a realloc for each piece.
#include "pattern.h"

static size_t grow(size_t count, size_t bytes, size_t piece)
{
    unsigned char **buffers = calloc(count, sizeof *buffers);
    if (!buffers)
        abort();
    for (size_t length = 0; length < bytes; length += piece) {
        for (size_t i = 0; i < count; i++) {
            unsigned char *longer = realloc(buffers[i], length + piece);
            if (!longer)
                abort();
            buffers[i] = longer;
            memset(longer + length, (int)i, piece);
        }
    }
    size_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += last_use(buffers[i]);
    free(buffers);
    return sum;
}

int main(void)
{
    size_t sum = 0;
    for (int round = 0; round < 3; round++)
        sum += grow(2000, 8000, 24) + grow(100, 500000, 300) + grow(2, 50000000, 1000);
    printf("%zu\n", sum);
}
