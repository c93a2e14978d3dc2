// The kernel puts a ucontext_t near the top of the alternate stack, and its uc_stack gives the
// bounds of that same stack. Few other words describe the place where they lie.
#include "roots/stacks/handler_frame.h"

#include "gc/os/memory.h"
#include "roots/stacks/linux/peek.h"
#include "roots/threads/linux/context.h"

// With the largest vector and matrix registers.
#define LARGEST_SIGNAL_FRAME (256 * TAM_KIB)
#define LARGEST_ALTSTACK (4 * TAM_GIB)
// Enough to reach the stack pointer in any processor's context.
enum { CONTEXT_BYTES = offsetof(ucontext_t, uc_mcontext) + 288 };
enum { SIZE_WORD = offsetof(stack_t, ss_size) / sizeof(tam_word) };

// NULL if the stack_t at this address is not part of such a frame.
static char *interrupted_sp(const char *address, const char *sp)
{
    ucontext_t frame;
    if (!tam_peek(&frame, address - offsetof(ucontext_t, uc_stack), CONTEXT_BYTES))
        return NULL;
    const stack_t *altstack = &frame.uc_stack;
    char *interrupted = tam_context_sp(&frame);
    if (frame.uc_link || !tam_altstack_contains(altstack, sp) ||
        (uintptr_t)altstack->ss_sp + altstack->ss_size - (uintptr_t)address >
            LARGEST_SIGNAL_FRAME ||
        tam_altstack_contains(altstack, interrupted))
        return NULL;
    // After an overflow it is in a guard page.
    return tam_is_readable(interrupted) || tam_is_readable(interrupted + tam_os_page_size())
               ? interrupted
               : NULL;
}

void tam_find_handler_frames(const struct tam_root *part, const char *sp,
                             void (*found)(char *interrupted_sp, void *context), void *context)
{
    const tam_word *words = (const tam_word *)tam_align_up((uintptr_t)part->begin, sizeof *words);
    uintptr_t original = (uintptr_t)(part->copied_from ? part->copied_from : words);
    ptrdiff_t count = (const tam_word *)tam_align_down((uintptr_t)part->end, sizeof *words) - words;
    for (ptrdiff_t i = 0; i < count; i++) {
        uintptr_t address = original + (size_t)i * sizeof *words;
        bool starts_below = (uintptr_t)sp - words[i] <= LARGEST_ALTSTACK;
        // A stack_t may run on into the next piece of a copy.
        bool ends_above = i + SIZE_WORD < count
                              ? words[i] + words[i + SIZE_WORD] - address <= LARGEST_SIGNAL_FRAME
                              : part->copied_from != NULL;
        if (tam_likely(!(starts_below & ends_above)))
            continue;
        char *interrupted = interrupted_sp((const char *)address, sp);
        if (interrupted)
            found(interrupted, context);
    }
}
