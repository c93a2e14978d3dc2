#include "gc/os/system.h"

void tam_cpu_relax(void)
{
    __asm__ volatile("isb");
}

// The frame pointer links the two stacks, so that debuggers and unwinders can cross over.
__asm__(".pushsection .text\n"
        ".globl tam_call_on_stack\n"
        ".hidden tam_call_on_stack\n"
        ".type tam_call_on_stack, %function\n"
        ".p2align 2\n"
        "tam_call_on_stack:\n"
        "    .cfi_startproc\n"
        "    hint 34\n" // "bti c", on which an indirect call must land. Any processor runs it.
        "    stp x29, x30, [sp, -16]!\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x29, -16\n"
        "    .cfi_offset x30, -8\n"
        "    mov x29, sp\n"
        "    .cfi_def_cfa_register x29\n"
        "    mov sp, x2\n"
        "    mov x2, x0\n"
        "    mov x0, x1\n"
        "    blr x2\n"
        "    mov sp, x29\n"
        "    ldp x29, x30, [sp], 16\n"
        "    .cfi_def_cfa sp, 0\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size tam_call_on_stack, . - tam_call_on_stack\n"
        ".popsection\n");
