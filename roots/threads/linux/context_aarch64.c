#include "roots/threads/linux/context.h"

#include "roots/stacks/linux/peek.h"

// The vector registers follow the general ones as a list of these, ended by an empty one.
struct record {
    uint32_t magic;
    uint32_t bytes;
};

// Says that more records follow the context.
enum { OVERFLOW_MAGIC = 0x45585401, SYSCALL_NUMBER_REGISTER = 8 };

static const uint32_t syscall_instruction = 0xd4000001;

const size_t tam_red_zone_bytes = 0;
const bool tam_tls_above_pointer = true;

char *tam_thread_pointer(void)
{
    return __builtin_thread_pointer();
}

char *tam_context_sp(const ucontext_t *context)
{
    return (char *)context->uc_mcontext.sp;
}

char *tam_context_pc(const ucontext_t *context)
{
    return (char *)context->uc_mcontext.pc;
}

const tam_word *tam_context_registers(const ucontext_t *context, size_t *count)
{
    *count = TAM_COUNT(context->uc_mcontext.regs) + 1; // The stack pointer comes next.
    return (const tam_word *)context->uc_mcontext.regs;
}

void tam_context_report(const struct tam_visit *visit, const ucontext_t *context,
                        const char *frame_end)
{
    size_t count;
    const tam_word *registers = tam_context_registers(context, &count);
    tam_report_frames(visit, TAM_ROOT_REGISTERS, registers, registers + count);

    const char *first = (const char *)context->uc_mcontext.__reserved;
    const struct record *record = (const void *)first;
    while (record->bytes && record->magic != OVERFLOW_MAGIC)
        record = (const void *)((const char *)record + record->bytes);
    if (record->bytes || tam_is_emulated())
        tam_report_copy(visit, TAM_ROOT_REGISTERS, first, frame_end);
    else
        tam_report(visit, TAM_ROOT_REGISTERS, first, record);
}

bool tam_context_next_syscall(const ucontext_t *context, long number, long arguments[6])
{
    const uint32_t *code = (const uint32_t *)tam_context_pc(context);
    if ((long)context->uc_mcontext.regs[SYSCALL_NUMBER_REGISTER] != number ||
        !tam_is_readable(code) || *code != syscall_instruction)
        return false;
    for (size_t i = 0; i < 6; i++)
        arguments[i] = (long)context->uc_mcontext.regs[i];
    return true;
}

void tam_context_finish_syscall(ucontext_t *context, long result)
{
    context->uc_mcontext.regs[0] = (unsigned long)result;
    context->uc_mcontext.pc += sizeof syscall_instruction;
}

void tam_set_signal_restorer(struct tam_signal_action *action)
{
    (void)action; // The vDSO has one.
}
