#include "registers.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define REVEAL(index, into) "mov " #index "*8(%0), %%" into "; not %%" into ";"

static void spin_holding(const GC_hidden_pointer *hidden)
{
    // clang-format off
    __asm__ volatile(
        REVEAL(0, "rax") "mov %%rax, -120(%%rsp);"
        REVEAL(1, "rax") "movq %%rax, %%xmm7;"
        REVEAL(2, "rax") "movq %%rax, %%xmm15;"
        "test %3, %3; jz 1f;"
        "vperm2f128 $8, %%ymm15, %%ymm15, %%ymm15; 1:"
        REVEAL(3, "rax") REVEAL(4, "rbx") REVEAL(5, "r8") REVEAL(6, "r11") REVEAL(7, "r15")
        "movb $1, (%1);"
        "2: pause; cmpb $0, (%2); je 2b"
        :
        : "r"(hidden), "r"(&ready), "r"(&finished), "r"(__builtin_cpu_supports("avx"))
        : "rax", "rbx", "r8", "r11", "r15", "xmm7", "xmm15", "memory", "cc");
    // clang-format on
}

Test(registers, general_and_vector_registers_and_the_red_zone, .timeout = 60)
{
    check_registers_are_roots(8);
}
