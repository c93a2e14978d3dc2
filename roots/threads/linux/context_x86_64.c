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

bool tam_context_next_syscall(const ucontext_t *context, long number, long arguments[6])
{
    static const int sources[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    const greg_t *registers = context->uc_mcontext.gregs;
    const unsigned char *code = (const unsigned char *)tam_context_pc(context);
    if (registers[REG_RAX] != number || !tam_is_readable(code) ||
        code[0] != syscall_instruction[0] || code[1] != syscall_instruction[1])
        return false;
    for (size_t i = 0; i < TAM_COUNT(sources); i++)
        arguments[i] = registers[sources[i]];
    return true;
}

void tam_context_finish_syscall(ucontext_t *context, long result)
{
    context->uc_mcontext.gregs[REG_RAX] = result;
    context->uc_mcontext.gregs[REG_RIP] += sizeof syscall_instruction;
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
