#include "gc/os/system.h"

#include "gc/os/windows/api.h"

struct call {
    void (*function)(void *);
    void *argument;
    char **top;
};

void tam_cpu_relax(void)
{
    __builtin_ia32_pause();
}

// The frame pointer links the two stacks, so that debuggers can cross over.
void tam_switch_stack(const struct call *call, void (*run)(const struct call *), void *top);
__asm__(".text\n"
        ".globl tam_switch_stack\n"
        ".seh_proc tam_switch_stack\n"
        "tam_switch_stack:\n"
        "    push %rbp\n"
        "    .seh_pushreg %rbp\n"
        "    mov %rsp, %rbp\n"
        "    .seh_setframe %rbp, 0\n"
        "    .seh_endprologue\n"
        "    lea -32(%r8), %rsp\n"
        "    call *%rdx\n"
        "    nop\n"
        "    lea 0(%rbp), %rsp\n"
        "    pop %rbp\n"
        "    ret\n"
        ".seh_endproc\n");

// Exceptions and longjmp work only within the bounds that the thread's block states. The old stack
// needs its own bounds to grow, so they change only while the thread is on the new one.
static void run_within_bounds(const struct call *call)
{
    struct tam_thread_block *block = tam_own_thread_block();
    NT_TIB outer = block->frames;
    char *outer_allocation = block->stack_allocation;
    block->frames.StackBase = call->top;
    block->frames.StackLimit = block->stack_allocation = *call->top;
    call->function(call->argument);
    block->frames.StackBase = outer.StackBase;
    block->frames.StackLimit = outer.StackLimit;
    block->stack_allocation = outer_allocation;
}

void tam_call_on_stack(void (*function)(void *), void *argument, void *top)
{
    tam_switch_stack(&(struct call){function, argument, top}, run_within_bounds, top);
}
