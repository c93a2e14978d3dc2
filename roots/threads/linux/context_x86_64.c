#include "roots/threads/linux/context.h"

#include "gc/os/message.h"
#include "roots/stacks/peek.h"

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
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)site + (greg_t)tam_syscall_bytes;
    context->uc_mcontext.gregs[REG_RCX] = 0;
}

// As the kernel does: the word before the context is the handler's return address.
static __attribute__((noreturn)) void
enter_frame(ucontext_t *context, void (*handler)(ucontext_t *, void *), void *argument)
{
    __asm__ volatile("lea -8(%1), %%rsp\n"
                     "jmp *%0"
                     :
                     : "a"(handler), "D"(context), "S"(argument)
                     : "memory");
    __builtin_unreachable();
}

void tam_move_signal_frame(ucontext_t *context, const char *frame_end,
                           void (*handler)(ucontext_t *, void *), void *argument)
{
    char *frame = (char *)context - sizeof(tam_word);
    ptrdiff_t distance =
        tam_copy_frame_below(frame, frame_end, tam_context_sp(context) - tam_red_zone_bytes);
    ucontext_t *moved = (ucontext_t *)((char *)context + distance);
    if (moved->uc_mcontext.fpregs)
        moved->uc_mcontext.fpregs = (void *)((char *)moved->uc_mcontext.fpregs + distance);
    enter_frame(moved, handler, argument);
}

// The vector state is packed in lines, of which a bit says whether each is kept.
enum { LINE_WORDS = 8, MOST_LINES = 64, KERNEL_CONTEXT_BYTES = 304 };

struct line {
    volatile tam_word words[LINE_WORDS];
};

static void copy_line(struct line *to, const struct line *from)
{
    for (size_t i = 0; i < LINE_WORDS; i++)
        to->words[i] = from->words[i];
}

// The last line has the word that marks the end of the state, which may be all that is in it.
static size_t count_lines(const struct vector_state *vectors)
{
    return tam_align_up(vectors->extended_bytes, sizeof(struct line)) / sizeof(struct line);
}

static uint64_t lines_to_keep(const struct vector_state *vectors)
{
    const struct line *lines = (const void *)vectors;
    uint64_t kept = 0;
    for (size_t i = 0; i < count_lines(vectors); i++)
        for (size_t word = 0; word < LINE_WORDS; word++)
            kept |= (uint64_t)(lines[i].words[word] != 0) << i;
    return kept;
}

size_t tam_packing_gain(const ucontext_t *context)
{
    const struct vector_state *vectors = (const void *)context->uc_mcontext.fpregs;
    if (!vectors || vectors->magic != XSAVE_MAGIC || count_lines(vectors) > MOST_LINES)
        return 0;
    return (count_lines(vectors) - (size_t)__builtin_popcountll(lines_to_keep(vectors))) *
           sizeof(struct line);
}

static TAM_NOINLINE __attribute__((noreturn)) void
unpack_and_return(ucontext_t *context, const struct line *packed, uint64_t kept)
{
    struct line lines[MOST_LINES] __attribute__((aligned(sizeof(struct line))));
    for (size_t i = 0; i < MOST_LINES; i++) {
        for (size_t word = 0; word < LINE_WORDS; word++)
            lines[i].words[word] = kept >> i & 1 ? packed->words[word] : 0;
        packed += kept >> i & 1;
    }
    context->uc_mcontext.fpregs = (void *)lines;
    __asm__ volatile("mov %0, %%rsp\n"
                     "jmp tam_sigaction_restorer"
                     :
                     : "r"(context)
                     : "memory");
    __builtin_unreachable();
}

struct packing {
    void (*handler)(ucontext_t *, void *);
    void *argument;
    const struct line *lines;
    uint64_t kept;
};

static void run_in_packed_frame(ucontext_t *context, void *data)
{
    const struct packing *packing = data;
    packing->handler(context, packing->argument);
    unpack_and_return(context, packing->lines, packing->kept);
}

// With no vector state in the context, tam_context_report takes in the whole frame.
void tam_pack_signal_frame(ucontext_t *context, void (*handler)(ucontext_t *, void *),
                           void *argument)
{
    struct line *lines = (void *)context->uc_mcontext.fpregs;
    uint64_t kept = lines_to_keep((const void *)lines);
    size_t count = count_lines((const void *)lines);
    tam_check(count > 0 && count <= MOST_LINES);
    // The last line stays where it is, since what follows the state in it may be the program's.
    struct line *packed = &lines[count - 1];
    for (size_t i = count - 1; i-- > 0;)
        if (kept >> i & 1)
            copy_line(--packed, &lines[i]);

    // The general registers move last, and from the top, as the two places may overlap.
    context->uc_mcontext.fpregs = NULL;
    struct packing *packing = (struct packing *)packed - 1;
    volatile tam_word *from = (tam_word *)context;
    volatile tam_word *to = (tam_word *)((char *)packing - KERNEL_CONTEXT_BYTES);
    for (ptrdiff_t i = KERNEL_CONTEXT_BYTES / sizeof *to - 1; i >= -1; i--)
        to[i] = from[i];
    *packing = (struct packing){handler, argument, packed, kept};
    enter_frame((ucontext_t *)to, run_in_packed_frame, packing);
}

__asm__(".pushsection .text\n"
        ".globl tam_try_load\n"
        ".hidden tam_try_load\n"
        ".type tam_try_load, @function\n"
        "tam_try_load:\n"
        "    mov (%rsi), %rax\n"
        "    mov %rax, (%rdi)\n"
        "    add $8, %rsi\n"
        "    add $8, %rdi\n"
        "    sub $1, %rdx\n"
        "    jnz tam_try_load\n"
        "    xor %eax, %eax\n"
        "    ret\n"
        ".size tam_try_load, . - tam_try_load\n"
        ".popsection\n");

static size_t refuse_load(void *to, const void *from, size_t count)
{
    (void)to;
    (void)from;
    return count;
}

// The load is the function's first instruction, and each turn is a call with what is left. So
// another function can take its place.
bool tam_context_fail_load(ucontext_t *context)
{
    if ((uintptr_t)tam_context_pc(context) != (uintptr_t)tam_try_load)
        return false;
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)refuse_load;
    return true;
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
