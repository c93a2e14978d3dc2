// Replaces blocks of 256 KiB to 16 MiB at random.
#include "pattern.h"

int main(void)
{
    enum { SLOTS = 24 };
    static unsigned char *slots[SLOTS];
    uint64_t state = 1;
    size_t sum = 0;
    for (int i = 0; i < 1500; i++) {
        size_t slot = draw(&state, SLOTS);
        sum += last_use(slots[slot]);
        slots[slot] = filled(draw_size(&state, (size_t)256 << 10, 6));
    }
    printf("%zu\n", sum);
}
