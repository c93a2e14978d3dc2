#include "roots/threads/linux/calls/stub.h"

// While signals are open, x19 is the stub, x20 is this XOR the stack pointer, and x21 the result.
#define STUB_MARK 0x5a74616d69730001

#define TEXT(value) #value
#define AS_TEXT(value) TEXT(value)
#define LABEL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"
#define SET_MASK(offset)                                                                           \
    "    mov x8, 135\n" /* rt_sigprocmask(SIG_SETMASK, mask, NULL, 8) */                           \
    "    mov x0, 2\n"                                                                              \
    "    add x1, x19, " #offset "\n"                                                               \
    "    mov x2, 0\n"                                                                              \
    "    mov x3, 8\n"                                                                              \
    "    svc 0\n"
// All that a callee must keep, since a handler that abandons the stub has used them.
#define EACH_PAIR(instruction)                                                                     \
    "    " #instruction " x19, x20, [sp, 16]\n"                                                    \
    "    " #instruction " x21, x22, [sp, 32]\n"                                                    \
    "    " #instruction " x23, x24, [sp, 48]\n"                                                    \
    "    " #instruction " x25, x26, [sp, 64]\n"                                                    \
    "    " #instruction " x27, x28, [sp, 80]\n"                                                    \
    "    " #instruction " d8, d9, [sp, 96]\n"                                                      \
    "    " #instruction " d10, d11, [sp, 112]\n"                                                   \
    "    " #instruction " d12, d13, [sp, 128]\n"                                                   \
    "    " #instruction " d14, d15, [sp, 144]\n"

// clang-format off
__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".type tam_stub_run, %function\n"
        LABEL(tam_stub_run)
        "    .cfi_startproc\n"
        "    hint 34\n" // bti c
        "    stp x29, x30, [sp, -160]!\n"
        "    mov x29, sp\n"
        EACH_PAIR(stp)
        "    .cfi_def_cfa x29, 160\n"
        "    .cfi_offset x29, -160\n"
        "    .cfi_offset x30, -152\n"
        "    .cfi_offset x19, -144\n"
        "    .cfi_offset x20, -136\n"
        "    .cfi_offset x21, -128\n"
        "    mov x19, x0\n"
        "    str x29, [x19, 120]\n"
        "    ldr x1, [x19, 112]\n"
        "    mov sp, x1\n"
        "    mov x21, " AS_TEXT(TAM_UNMADE) "\n"
        "    ldr x20, 5f\n"
        "    eor x20, x20, x1\n"
        SET_MASK(72)
        // Upwards, so that the word compared last is one that any frame overwrites.
        "    ldr x0, [x19, 88]\n"
        "    ldp x1, x2, [x19, 96]\n"
        "    mov x3, 16\n"
        "1:  ldr x4, [x1], 8\n"
        "    ldr x5, [x2], 8\n"
        "    cmp x4, x0\n"
        "    ccmp x5, x0, 0, eq\n"
        "    b.ne 2f\n"
        "    subs x3, x3, 1\n"
        "    b.ne 1b\n"
        "    ldp x8, x0, [x19, 8]\n"
        "    ldp x1, x2, [x19, 24]\n"
        "    ldp x3, x4, [x19, 40]\n"
        "    ldp x5, x17, [x19, 56]\n"
        // The site has no landing pad, which only a return can do without.
        "    adr x30, tam_stub_returned\n"
        "    ret x17\n"
        LABEL(tam_stub_returned)
        "    mov x21, x0\n"
        "    b 3f\n"
        "2:  mov x21, " AS_TEXT(TAM_HANDLED) "\n"
        "3:\n"
        SET_MASK(80)
        "    mov x0, x21\n"
        "4:  mov sp, x29\n"
        EACH_PAIR(ldp)
        "    ldp x29, x30, [sp], 160\n"
        "    .cfi_def_cfa sp, 0\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    ret\n"
        "    .cfi_endproc\n"
        LABEL(tam_stub_end)
        ".size tam_stub_run, . - tam_stub_run\n"

        LABEL(tam_stub_abandon)
        "    hint 34\n"
        "    ldr x29, [x0, 120]\n"
        "    mov x0, x1\n"
        "    b 4b\n"

        ".type tam_stub_site, %function\n"
        LABEL(tam_stub_site)
        "    .cfi_startproc\n"
        "    svc 0\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size tam_stub_site, . - tam_stub_site\n"
        ".balign 8\n"
        "5:  .quad " AS_TEXT(STUB_MARK) "\n"
        ".popsection\n");
// clang-format on

struct tam_stub *tam_stub_in_context(const ucontext_t *context)
{
    const mcontext_t *machine = &context->uc_mcontext;
    return (machine->regs[20] ^ STUB_MARK) == machine->sp ? (struct tam_stub *)machine->regs[19]
                                                          : NULL;
}

long tam_stub_result_so_far(const ucontext_t *context)
{
    return (long)context->uc_mcontext.regs[21];
}

bool tam_returns_after(uintptr_t site)
{
    const uint32_t *next = (const uint32_t *)site + 1;
    return (uintptr_t)next % 4096 != 0 && *next == 0xd65f03c0;
}

bool tam_has_shadow_stack(void)
{
    // CHKFEAT clears the bit if the guarded control stack is on, and is otherwise ignored.
    register uintptr_t features __asm__("x16") = 1;
    __asm__ volatile("hint #40" : "+r"(features));
    return features == 0;
}
