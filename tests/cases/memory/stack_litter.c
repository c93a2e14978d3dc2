// Allocation leaves none of the program's registers on the stack, where a later frame that does not
// write to all of itself would keep their objects alive.
#include "case.h"

enum { STEP_BYTES = 8192 };

static slot tokens[HELD], survivors[1000];

// Now and then the object survives, so that later ones come from small holes too.
OUTLINE void keep_some(void *object)
{
    static size_t count;
    if (++count % 7 == 0)
        survivors[count / 7 % 1000] = object;
}

// Has so few variables that the token stays in a register.
OUTLINE void allocate(size_t token, size_t count)
{
    void *held = tokens[token];
    while (count--) {
        keep_some(GC_MALLOC(16 + count % 128));
        keep_some(GC_MALLOC_ATOMIC(40));
    }
    __asm__ volatile("" : : "r"(held));
}

OUTLINE void allocate_at_depth(size_t token)
{
    void *gap = __builtin_alloca((HELD - token) * STEP_BYTES);
    allocate(token, 20000 + token * 13);
    __asm__ volatile("" : : "r"(gap) : "memory");
}

OUTLINE size_t count_dead_under_a_wide_frame(const struct batch *b)
{
    char unwritten[(HELD + 2) * STEP_BYTES];
    collect();
    __asm__ volatile("" : : "r"(unwritten));
    return batch_dead(b);
}

int main(void)
{
    GC_INIT();
    struct batch *b = hold("what was in a register", tokens, HELD);
    for (size_t token = 0; token < HELD; token++)
        allocate_at_depth(token);
    check_held(b, tokens);
    drop(tokens, HELD);
    size_t dead = count_dead_under_a_wide_frame(b);
    CHECK(dead >= HELD * 9 / 10, "only %zu of %d dead objects were reclaimed", dead, HELD);
    return pass();
}
