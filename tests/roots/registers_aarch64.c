#include "registers.h"

#define REVEAL(index, into) "ldr " into ", [%0, " #index "*8]; mvn " into ", " into ";"

static void spin_holding(const GC_hidden_pointer *hidden)
{
    // clang-format off
    __asm__ volatile(
        REVEAL(0, "x9") "fmov d7, x9;"
        REVEAL(1, "x9") "mov v31.d[1], x9;"
        REVEAL(2, "x9") REVEAL(3, "x17") REVEAL(4, "x19") REVEAL(5, "x28")
        "mov w10, 1; stlrb w10, [%1];"
        "1: ldarb w10, [%2]; cbz w10, 1b"
        :
        : "r"(hidden), "r"(&ready), "r"(&finished)
        : "x9", "x10", "x17", "x19", "x28", "v7", "v31", "memory");
    // clang-format on
}

Test(registers, general_and_vector_registers, .timeout = 60)
{
    check_registers_are_roots(6);
}
