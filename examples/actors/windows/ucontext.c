#include "ucontext.h"

// What swapcontext leaves on a stack. Windows keeps the bounds of the current stack in the thread's
// block, and needs them for exceptions and longjmp, so they are switched too.
struct frame {
    char vector_registers[10][16];
    void *allocation;
    void *limit;
    void *top;
    void *registers[8];
    void (*resume)(ucontext_t *context);
    void *no_caller;
    void *room_for_arguments[4];
};

int getcontext(ucontext_t *context)
{
    *context = (ucontext_t){0};
    return 0;
}

static void begin(ucontext_t *context)
{
    ucontext_t *link = context->uc_link;
    context->function();
    swapcontext(context, link);
}

void makecontext(ucontext_t *context, void (*function)(void), int argument_count)
{
    (void)argument_count;
    char *low = context->uc_stack.ss_sp;
    char *top = low + (context->uc_stack.ss_size & ~(size_t)15);
    struct frame *frame = (struct frame *)top - 1;
    *frame = (struct frame){.allocation = low, .limit = low, .top = top, .resume = begin};
    context->function = function;
    context->sp = frame;
}

__asm__(".text\n"
        ".globl swapcontext\n"
        "swapcontext:\n"
        "    .irp register, rbx, rbp, rsi, rdi, r12, r13, r14, r15\n"
        "    push %\\register\n"
        "    .endr\n"
        "    .irp bound, 0x8, 0x10, 0x1478\n"
        "    pushq %gs:\\bound\n"
        "    .endr\n"
        "    sub $160, %rsp\n"
        "    .irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "    movups %xmm\\number, (\\number - 6) * 16(%rsp)\n"
        "    .endr\n"
        "    mov %rsp, (%rcx)\n"
        "    mov (%rdx), %rsp\n"
        "    .irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "    movups (\\number - 6) * 16(%rsp), %xmm\\number\n"
        "    .endr\n"
        "    add $160, %rsp\n"
        "    .irp bound, 0x1478, 0x10, 0x8\n"
        "    popq %gs:\\bound\n"
        "    .endr\n"
        "    .irp register, r15, r14, r13, r12, rdi, rsi, rbp, rbx\n"
        "    pop %\\register\n"
        "    .endr\n"
        "    mov %rdx, %rcx\n" // The argument of `begin`.
        "    xor %eax, %eax\n"
        "    ret\n");
