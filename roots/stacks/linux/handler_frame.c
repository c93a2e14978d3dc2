// The kernel puts a ucontext_t near the top of the alternate stack, and its uc_stack gives the
// bounds of that same stack. Few other words describe the place where they lie.
#include "roots/stacks/linux/handler_frame.h"

#include "gc/os/memory.h"
#include "roots/stacks/linux/word_pairs.h"
#include "roots/stacks/peek.h"
#include "roots/threads/linux/context.h"

// Powers of two. The first has room for the largest vector and matrix registers.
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
    const void *above = (const void *)((uintptr_t)interrupted + tam_os_page_size());
    return tam_is_readable(interrupted) || tam_is_readable(above) ? interrupted : NULL;
}

// Zero if a stack_t with these words, at this address, could describe the stack that `sp` is on.
#define MISMATCH(low, size, address, sp)                                                           \
    ((((sp) - (low)) & -LARGEST_ALTSTACK) | (((low) + (size) - (address)) & -LARGEST_SIGNAL_FRAME))

TAM_INLINE bool stride_matches(const tam_word *words, uintptr_t address, uintptr_t sp)
{
    tam_pair flags = {0};
    tam_pair addresses = {address, address + sizeof *words};
#pragma GCC unroll 8
    for (size_t i = 0; i < TAM_STRIDE_WORDS; i += 2, addresses += sizeof addresses)
        flags |= tam_flag_zeros(
            MISMATCH(tam_pair_at(&words[i]), tam_pair_at(&words[i + SIZE_WORD]), addresses, sp));
    return tam_any_flag(flags);
}

void tam_find_handler_frames(const struct tam_root *part, const char *sp,
                             void (*found)(char *interrupted_sp, void *context), void *context)
{
    const tam_word *words = (const tam_word *)tam_align_up((uintptr_t)part->begin, sizeof *words);
    uintptr_t original = (uintptr_t)(part->copied_from ? part->copied_from : words);
    ptrdiff_t count = (const tam_word *)tam_align_down((uintptr_t)part->end, sizeof *words) - words;
    for (ptrdiff_t i = 0; i < count; i++) {
        while (i % TAM_STRIDE_WORDS == 0 && i + TAM_STRIDE_WORDS + SIZE_WORD <= count &&
               !stride_matches(&words[i], original + (size_t)i * sizeof *words, (uintptr_t)sp))
            i += TAM_STRIDE_WORDS;
        uintptr_t address = original + (size_t)i * sizeof *words;
        bool is_cut_off = i + SIZE_WORD >= count;
        // A stack_t may run on into the next piece of a copy, and then any size will do.
        uintptr_t size = is_cut_off ? address - words[i] : words[i + SIZE_WORD];
        if (MISMATCH(words[i], size, address, (uintptr_t)sp) || (is_cut_off && !part->copied_from))
            continue;
        char *interrupted = interrupted_sp((const char *)address, sp);
        if (interrupted)
            found(interrupted, context);
    }
}
