#include "roots/threads/linux/context.h"

#include "gc/os/message.h"
#include "roots/stacks/peek.h"

// The vector registers follow the general ones as a list of these, ended by an empty one.
struct record {
    uint32_t magic;
    uint32_t bytes;
};

// Says that more records follow the context.
enum { OVERFLOW_MAGIC = 0x45585401, SYSCALL_NUMBER_REGISTER = 8 };

static const uint32_t syscall_instruction = 0xd4000001;

const size_t tam_syscall_bytes = sizeof syscall_instruction;
const bool tam_marks_finished_calls = false;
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

// Either the empty one, or the one that says where the rest are.
static struct record *last_record(const ucontext_t *context)
{
    struct record *record = (void *)context->uc_mcontext.__reserved;
    while (record->bytes && record->magic != OVERFLOW_MAGIC)
        record = (void *)((char *)record + record->bytes);
    return record;
}

void tam_context_report(const struct tam_visit *visit, const ucontext_t *context,
                        const char *frame_end)
{
    size_t count;
    const tam_word *registers = tam_context_registers(context, &count);
    tam_report_frames(visit, TAM_ROOT_REGISTERS, registers, registers + count);

    const char *first = (const char *)context->uc_mcontext.__reserved;
    const struct record *record = last_record(context);
    if (record->bytes || tam_is_emulated())
        tam_report_copy(visit, TAM_ROOT_REGISTERS, first, frame_end);
    else
        tam_report(visit, TAM_ROOT_REGISTERS, first, record);
}

enum tam_call_stage tam_context_call(const ucontext_t *context, struct tam_call *call,
                                     uintptr_t *site)
{
    enum { MORE_THAN_ANY_NUMBER = 1024 };
    const uint32_t *code = (const uint32_t *)tam_context_pc(context);
    if (context->uc_mcontext.regs[SYSCALL_NUMBER_REGISTER] >= MORE_THAN_ANY_NUMBER ||
        tam_readable_bytes(code - 1, 2 * sizeof *code) < 2 * sizeof *code)
        return TAM_NO_CALL;
    bool is_after = code[-1] == syscall_instruction;
    if (!is_after && code[0] != syscall_instruction)
        return TAM_NO_CALL;
    *site = (uintptr_t)(code - is_after);
    call->number = (long)context->uc_mcontext.regs[SYSCALL_NUMBER_REGISTER];
    for (size_t i = 0; i < TAM_COUNT(call->arguments); i++)
        call->arguments[i] = (long)context->uc_mcontext.regs[i];
    return is_after ? TAM_AFTER_CALL : TAM_BEFORE_CALL;
}

long *tam_lost_part(struct tam_call *call)
{
    return &call->arguments[0];
}

long tam_context_result(const ucontext_t *context)
{
    return (long)context->uc_mcontext.regs[0];
}

void tam_context_finish_call(ucontext_t *context, uintptr_t site, long result)
{
    context->uc_mcontext.regs[0] = (unsigned long)result;
    context->uc_mcontext.pc = site + tam_syscall_bytes;
}

// It is only called directly, and so needs no landing pad.
__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".globl tam_try_load\n"
        ".hidden tam_try_load\n"
        ".type tam_try_load, %function\n"
        "tam_try_load:\n"
        "    ldr x3, [x1]\n"
        "    str x3, [x0], 8\n"
        "    add x1, x1, 8\n"
        "    subs x2, x2, 1\n"
        "    b.ne tam_try_load\n"
        "    mov x0, 0\n"
        "    ret\n"
        ".size tam_try_load, . - tam_try_load\n"
        ".popsection\n");

// The load is the function's first instruction, so the return address is still in its register.
bool tam_context_fail_load(ucontext_t *context)
{
    enum { LINK_REGISTER = 30 };
    if ((uintptr_t)tam_context_pc(context) != (uintptr_t)tam_try_load)
        return false;
    context->uc_mcontext.regs[0] = context->uc_mcontext.regs[2]; // The words that are left.
    context->uc_mcontext.pc = context->uc_mcontext.regs[LINK_REGISTER];
    return true;
}

// Unwinders know a signal frame by exactly these instructions, provided that the one before them
// has no unwind information.
TAM_HIDDEN void tam_sigaction_restorer(void);
__asm__(".pushsection .text\n"
        ".balign 4\n"
        "    nop\n"
        ".globl tam_sigaction_restorer\n"
        ".hidden tam_sigaction_restorer\n"
        ".type tam_sigaction_restorer, %function\n"
        "tam_sigaction_restorer:\n"
        "    mov x8, 139\n"
        "    svc 0\n"
        ".size tam_sigaction_restorer, . - tam_sigaction_restorer\n"
        ".popsection\n");

void tam_move_signal_frame(ucontext_t *context, const char *frame_end,
                           void (*handler)(ucontext_t *, void *), void *argument)
{
    char *frame = (char *)context - sizeof(siginfo_t);
    ptrdiff_t distance = tam_copy_frame_below(frame, frame_end, tam_context_sp(context));
    ucontext_t *moved = (ucontext_t *)((char *)context + distance);
    struct record *last = last_record(moved);
    if (last->bytes)
        *(tam_word *)(last + 1) += distance; // The address of the rest.
    register ucontext_t *first __asm__("x0") = moved;
    register void *second __asm__("x1") = argument;
    register uintptr_t stack __asm__("x2") = (uintptr_t)(frame + distance);
    register uintptr_t frame_pointer __asm__("x3") = context->uc_mcontext.regs[29];
    register void (*restorer)(void) __asm__("x4") = tam_sigaction_restorer;
    register void (*function)(ucontext_t *, void *) __asm__("x16") = handler;
    __asm__ volatile("mov sp, x2\n"
                     "mov x29, x3\n"
                     "mov x30, x4\n"
                     "br x16"
                     :
                     : "r"(first), "r"(second), "r"(stack), "r"(frame_pointer), "r"(restorer),
                       "r"(function)
                     : "memory");
    __builtin_unreachable();
}

// Little of a frame is written here, but the kernel wants all of it in one piece.
size_t tam_packing_gain(const ucontext_t *context)
{
    (void)context;
    return 0;
}

void tam_pack_signal_frame(ucontext_t *context, void (*handler)(ucontext_t *, void *),
                           void *argument)
{
    (void)context;
    (void)handler;
    (void)argument;
    tam_fatal("a signal frame cannot be packed on this processor");
}

void tam_set_signal_restorer(struct tam_signal_action *action)
{
    (void)action; // The vDSO has one.
}
