// Replaces blocks of 16 bytes to 256 KiB at random.
#include "pattern.h"

int main(void)
{
    enum { SLOTS = 4000 };
    static unsigned char *slots[SLOTS];
    uint64_t state = 1;
    size_t sum = 0;
    for (int i = 0; i < 300000; i++) {
        size_t slot = draw(&state, SLOTS);
        sum += last_use(slots[slot]);
        slots[slot] = filled(draw_size(&state, 16, 14));
    }
    printf("%zu\n", sum);
}
