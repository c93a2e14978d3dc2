#include "roots/threads/linux/calls/stub.h"

// While signals are open, rbx is the stub, r12 is this XOR the stack pointer, and r13 the result.
#define STUB_MARK 0x5a74616d69730001

#define TEXT(value) #value
#define AS_TEXT(value) TEXT(value)
#define LABEL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"
#define SET_MASK(offset)                                                                           \
    "    mov $14, %eax\n" /* rt_sigprocmask(SIG_SETMASK, mask, NULL, 8) */                         \
    "    mov $2, %edi\n"                                                                           \
    "    lea " #offset "(%rbx), %rsi\n"                                                            \
    "    xor %edx, %edx\n"                                                                         \
    "    mov $8, %r10d\n"                                                                          \
    "    syscall\n"

// clang-format off
__asm__(".pushsection .text\n"
        ".type tam_stub_run, @function\n"
        LABEL(tam_stub_run)
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    push %rbx\n"
        "    push %r12\n"
        "    push %r13\n"
        "    push %r14\n"
        "    push %r15\n"
        "    .cfi_offset %rbx, -24\n"
        "    .cfi_offset %r12, -32\n"
        "    .cfi_offset %r13, -40\n"
        "    .cfi_offset %r14, -48\n"
        "    .cfi_offset %r15, -56\n"
        "    mov %rdi, %rbx\n"
        "    mov %rbp, 120(%rbx)\n"
        "    mov 112(%rbx), %rsp\n"
        "    mov $" AS_TEXT(TAM_UNMADE) ", %r13\n"
        "    movabs $" AS_TEXT(STUB_MARK) ", %r12\n"
        "    xor %rsp, %r12\n"
        SET_MASK(72)
        // Downwards, so that the word compared last is one that any frame overwrites.
        "    mov 88(%rbx), %rax\n"
        "    mov 96(%rbx), %rsi\n"
        "    mov 104(%rbx), %rdi\n"
        "    mov $120, %ecx\n"
        "1:  cmp %rax, (%rsi, %rcx)\n"
        "    jne 2f\n"
        "    cmp %rax, (%rdi, %rcx)\n"
        "    jne 2f\n"
        "    sub $8, %rcx\n"
        "    jns 1b\n"
        "    mov 8(%rbx), %rax\n"
        "    mov 16(%rbx), %rdi\n"
        "    mov 24(%rbx), %rsi\n"
        "    mov 32(%rbx), %rdx\n"
        "    mov 40(%rbx), %r10\n"
        "    mov 48(%rbx), %r8\n"
        "    mov 56(%rbx), %r9\n"
        "    notrack call *64(%rbx)\n"
        LABEL(tam_stub_returned)
        "    mov %rax, %r13\n"
        "    jmp 3f\n"
        "2:  mov $" AS_TEXT(TAM_HANDLED) ", %r13\n"
        "3:\n"
        SET_MASK(80)
        "    mov %r13, %rax\n"
        "4:  lea -40(%rbp), %rsp\n"
        "    pop %r15\n"
        "    pop %r14\n"
        "    pop %r13\n"
        "    pop %r12\n"
        "    pop %rbx\n"
        "    pop %rbp\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        LABEL(tam_stub_end)
        ".size tam_stub_run, . - tam_stub_run\n"

        LABEL(tam_stub_abandon)
        "    mov 120(%rdi), %rbp\n"
        "    mov %rsi, %rax\n"
        "    jmp 4b\n"

        ".type tam_stub_site, @function\n"
        LABEL(tam_stub_site)
        "    .cfi_startproc\n"
        "    syscall\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size tam_stub_site, . - tam_stub_site\n"
        ".popsection\n");
// clang-format on

struct tam_stub *tam_stub_in_context(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    // The call to the site pushes one word.
    uintptr_t pushed = (uintptr_t)(registers[REG_R12] ^ STUB_MARK) - (uintptr_t)registers[REG_RSP];
    return pushed <= sizeof(tam_word) ? (struct tam_stub *)registers[REG_RBX] : NULL;
}

long tam_stub_result_so_far(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_R13];
}

bool tam_returns_after(uintptr_t site)
{
    const uint8_t *next = (const uint8_t *)site + tam_syscall_bytes;
    return (uintptr_t)next % 4096 != 0 && *next == 0xc3;
}

bool tam_has_shadow_stack(void)
{
    uintptr_t pointer = 0;
    __asm__ volatile("rdsspq %0" : "+r"(pointer)); // Does nothing if there is none.
    return pointer != 0;
}
