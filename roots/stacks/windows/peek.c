// The system is asked first, since reading a stack's guard page would use the guard up. A running
// thread may still unmap the memory just then, so the copy catches its own faults.
#include "roots/stacks/peek.h"

#include "gc/os/windows/api.h"

// Within a series, the latest stretch that was found readable.
static _Thread_local struct series {
    bool is_open;
    const char *begin;
    const char *end;
} series;

extern const char tam_guarded_copy_end[];

EXCEPTION_DISPOSITION tam_end_guarded_copy(EXCEPTION_RECORD *exception, void *frame,
                                           CONTEXT *context, void *dispatch)
{
    (void)exception, (void)frame, (void)dispatch;
    context->Rip = (uintptr_t)tam_guarded_copy_end;
    return ExceptionContinueExecution;
}

// Copies whole words, and returns how many bytes came before any fault.
size_t tam_guarded_copy(void *to, const void *from, size_t bytes);
__asm__(".text\n"
        ".globl tam_guarded_copy, tam_guarded_copy_end\n"
        ".seh_proc tam_guarded_copy\n"
        "tam_guarded_copy:\n"
        "    .seh_handler tam_end_guarded_copy, @except\n"
        "    .seh_endprologue\n"
        "    xor %eax, %eax\n"
        "1:  cmp %r8, %rax\n"
        "    jae tam_guarded_copy_end\n"
        "    mov (%rdx, %rax), %r9\n"
        "    mov %r9, (%rcx, %rax)\n"
        "    add $8, %rax\n"
        "    jmp 1b\n"
        "tam_guarded_copy_end:\n"
        "    ret\n"
        ".seh_endproc\n");

size_t tam_readable_bytes(const void *from, size_t bytes)
{
    TAM_KEEP_LAST_ERROR();
    struct series *known = &series;
    const char *at = from;
    while ((size_t)(at - (const char *)from) < bytes) {
        if (!known->is_open || at < known->begin || at >= known->end) {
            MEMORY_BASIC_INFORMATION region;
            if (!VirtualQuery(at, &region, sizeof region) || !tam_region_is_readable(&region))
                break;
            known->begin = region.BaseAddress;
            known->end = known->begin + region.RegionSize;
        }
        at = known->end;
    }
    return tam_min((size_t)(at - (const char *)from), bytes);
}

bool tam_is_readable(const void *address)
{
    return tam_readable_bytes(address, 1) == 1;
}

size_t tam_peek_some(void *to, const void *from, size_t bytes)
{
    return tam_guarded_copy(to, from,
                            tam_align_down(tam_readable_bytes(from, bytes), sizeof(tam_word)));
}

bool tam_peek(void *to, const void *from, size_t bytes)
{
    return tam_peek_some(to, from, bytes) == bytes;
}

void tam_peek_begin_series(void)
{
    series = (struct series){.is_open = true};
}

void tam_peek_end_series(void)
{
    series.is_open = false;
}
