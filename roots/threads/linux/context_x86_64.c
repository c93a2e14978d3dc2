#include "roots/threads/linux/context.h"

#include "roots/stacks/linux/peek.h"

// The XSAVE area, as in the kernel's <asm/sigcontext.h>.
struct vector_state {
    char legacy_and_mmx[160];
    char xmm[256];
    char reserved[48];
    uint32_t magic;
    uint32_t extended_bytes;
    uint64_t features;
    uint32_t bytes;
    uint32_t padding[7];
    uint64_t in_use;
    uint64_t header_rest[7];
    char extensions[];
};
static_assert(sizeof(struct vector_state) == 576, "the extensions start at byte 576");

enum { XSAVE_MAGIC = 0x46505853, RESTORER_FLAG = 0x04000000, YMM_UPPER_BYTES = 256 };
enum { USES_X87 = 1, USES_XMM = 2, USES_YMM = 4, USES_PROTECTION_KEYS = 512 };

static const unsigned char syscall_instruction[] = {0x0f, 0x05};

const size_t tam_syscall_bytes = sizeof syscall_instruction;
const bool tam_marks_finished_calls = true;
const size_t tam_red_zone_bytes = 128;
const bool tam_tls_above_pointer = false;

char *tam_thread_pointer(void)
{
    char *pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

char *tam_context_sp(const ucontext_t *context)
{
    return (char *)context->uc_mcontext.gregs[REG_RSP];
}

char *tam_context_pc(const ucontext_t *context)
{
    return (char *)context->uc_mcontext.gregs[REG_RIP];
}

const tam_word *tam_context_registers(const ucontext_t *context, size_t *count)
{
    *count = REG_RSP + 1;
    return (const tam_word *)context->uc_mcontext.gregs;
}

void tam_context_report(const struct tam_visit *visit, const ucontext_t *context,
                        const char *frame_end)
{
    const struct vector_state *vectors = (const void *)context->uc_mcontext.fpregs;
    if (!vectors || vectors->magic != XSAVE_MAGIC || tam_is_emulated()) {
        // Valgrind keeps the vector registers in a part of the frame that it forbids loads from.
        tam_report_copy(visit, TAM_ROOT_REGISTERS, context, frame_end);
        return;
    }
    size_t count;
    const tam_word *registers = tam_context_registers(context, &count);
    tam_report_frames(visit, TAM_ROOT_REGISTERS, registers, registers + count);
    tam_report(visit, TAM_ROOT_REGISTERS, vectors, vectors->reserved);

    uint64_t extensions = vectors->in_use & ~(uint64_t)(USES_X87 | USES_XMM | USES_PROTECTION_KEYS);
    if (extensions)
        tam_report(visit, TAM_ROOT_REGISTERS, vectors->extensions,
                   extensions == USES_YMM ? vectors->extensions + YMM_UPPER_BYTES
                                          : (const char *)vectors + vectors->bytes);
}

enum tam_call_stage tam_context_call(const ucontext_t *context, struct tam_call *call,
                                     uintptr_t *site)
{
    static const int sources[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    const greg_t *registers = context->uc_mcontext.gregs;
    // The instruction leaves its own end in rcx.
    const unsigned char *end = (const unsigned char *)registers[REG_RCX];
    size_t to_go = (uintptr_t)end - (uintptr_t)tam_context_pc(context);
    if (to_go != 0 && to_go != tam_syscall_bytes)
        return TAM_NO_CALL;
    const unsigned char *code = end - tam_syscall_bytes;
    if (tam_readable_bytes(code, tam_syscall_bytes) < tam_syscall_bytes ||
        code[0] != syscall_instruction[0] || code[1] != syscall_instruction[1])
        return TAM_NO_CALL;
    *site = (uintptr_t)code;
    call->number = registers[REG_RAX];
    for (size_t i = 0; i < TAM_COUNT(sources); i++)
        call->arguments[i] = registers[sources[i]];
    return to_go ? TAM_BEFORE_CALL : TAM_AFTER_CALL;
}

long *tam_lost_part(struct tam_call *call)
{
    return &call->number;
}

long tam_context_result(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RAX];
}

void tam_context_finish_call(ucontext_t *context, uintptr_t site, long result)
{
    context->uc_mcontext.gregs[REG_RAX] = result;
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)(site + tam_syscall_bytes);
    context->uc_mcontext.gregs[REG_RCX] = 0;
}

void tam_move_signal_frame(ucontext_t *context, const char *frame_end,
                           void (*handler)(ucontext_t *, void *), void *argument)
{
    // The frame starts with the handler's return address.
    char *frame = (char *)context - sizeof(tam_word);
    ptrdiff_t distance =
        tam_copy_frame_below(frame, frame_end, tam_context_sp(context) - tam_red_zone_bytes);
    ucontext_t *moved = (ucontext_t *)((char *)context + distance);
    if (moved->uc_mcontext.fpregs)
        moved->uc_mcontext.fpregs = (void *)((char *)moved->uc_mcontext.fpregs + distance);
    __asm__ volatile("mov %0, %%rsp\n"
                     "jmp *%1"
                     :
                     : "d"(frame + distance), "a"(handler), "D"(moved), "S"(argument)
                     : "memory");
    __builtin_unreachable();
}

// Unwinders know a signal frame by exactly these instructions, provided that the byte before them
// has no unwind information; gdb also wants "sigaction" in the name.
TAM_HIDDEN void tam_sigaction_restorer(void);
__asm__(".pushsection .text\n"
        "    nop\n"
        ".globl tam_sigaction_restorer\n"
        ".hidden tam_sigaction_restorer\n"
        ".type tam_sigaction_restorer, @function\n"
        "tam_sigaction_restorer:\n"
        "    movq $15, %rax\n"
        "    syscall\n"
        ".size tam_sigaction_restorer, . - tam_sigaction_restorer\n"
        ".popsection\n");

void tam_set_signal_restorer(struct tam_signal_action *action)
{
    action->flags |= RESTORER_FLAG;
    action->restorer = tam_sigaction_restorer;
}
