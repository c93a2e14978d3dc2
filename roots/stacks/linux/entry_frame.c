#include "roots/stacks/linux/entry_frame.h"

#include "roots/report.h"
#include "roots/stacks/linux/word_pairs.h"

#include <string.h>

// musl has none unless the program brings libucontext, and a static link has it only if it is used.
#pragma weak makecontext

static void never_run(void)
{
}

// Negated, since the plain address would pass for an entry frame on any stack that it reached.
static uintptr_t negated_return_address(void)
{
    static uintptr_t negated;
    if (negated)
        return negated;
    tam_word stack[32] = {0};
    ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
    makecontext(&context, never_run, 0);
    negated = -tam_entry_return_address(&context);
    explicit_bzero(stack, sizeof stack);
    explicit_bzero(&context, sizeof context);
    return negated;
}

// What a return address is compared with.
struct pattern {
    uintptr_t mask;
    uintptr_t negated;
    uintptr_t high_bits; // Those in which it may not differ.
};

TAM_INLINE bool stride_matches(const tam_word *words, struct pattern pattern)
{
    tam_pair flags = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < TAM_STRIDE_WORDS; i += 2)
        flags |= tam_flag_zeros(((tam_pair_at(&words[i]) & pattern.mask) + pattern.negated) &
                                pattern.high_bits);
    return tam_any_flag(flags);
}

const tam_word *tam_find_entry_frame(const void *begin, const void *end)
{
    if (!makecontext)
        return NULL;
    struct pattern pattern = {tam_return_address_mask(), negated_return_address(),
                              -tam_entry_return_bytes};
    const tam_word *word = (const tam_word *)tam_align_up((uintptr_t)begin, sizeof *word);
    while (word + TAM_STRIDE_WORDS <= (const tam_word *)end && !stride_matches(word, pattern))
        word += TAM_STRIDE_WORDS;
    for (; word + 1 <= (const tam_word *)end; word++) {
        // Keeps the compiler from working out the plain address.
        __asm__("" : "+r"(pattern.negated));
        if ((((*word & pattern.mask) + pattern.negated) & pattern.high_bits) == 0)
            return word;
    }
    return NULL;
}

static void note_entry_frame(const struct tam_root *root, void *found)
{
    if (tam_find_entry_frame(root->begin, root->end))
        *(bool *)found = true;
}

bool tam_has_inner_stack(tam_reporter *read, char *low, char *begin, const char *high, size_t slack)
{
    const tam_word *first = tam_find_entry_frame(begin, high);
    if (!first)
        return false;
    bool found =
        (size_t)(high - (const char *)first) > slack || tam_find_entry_frame(first + 1, high);
    // If the array is the entry function's own, the two stacks may end together. Where a function
    // saves its return address below its locals, the outer entry frame is then below the array.
    if (!found && tam_saves_return_below_locals)
        tam_report_touched(read,
                           &(struct tam_visit){.visitor = note_entry_frame, .context = &found},
                           TAM_ROOT_STACK, low, begin);
    return found;
}
