#include "gc/os/system.h"

void tam_cpu_relax(void)
{
    __builtin_ia32_pause();
}

// The frame pointer links the two stacks, so that debuggers and unwinders can cross over.
__asm__(".pushsection .text\n"
        ".globl tam_call_on_stack\n"
        ".hidden tam_call_on_stack\n"
        ".type tam_call_on_stack, @function\n"
        "tam_call_on_stack:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %rdx, %rsp\n"
        "    mov %rdi, %rax\n"
        "    mov %rsi, %rdi\n"
        "    call *%rax\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size tam_call_on_stack, . - tam_call_on_stack\n"
        ".popsection\n");
