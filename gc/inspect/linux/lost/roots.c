#include "gc/inspect/linux/lost/roots.h"

#include "gc/inspect/linux/lost/unwind.h"
#include "gc/malloc/trace.h"
#include "gc/os/memory.h"
#include "roots/modules/range_set.h"
#include "roots/stacks/peek.h"
#include "roots/stacks/stack.h"
#include "roots/threads/linux/libc.h"
#include "roots/threads/linux/record.h"

#include <stdlib.h>
#include <unwind.h>

// glibc's thread descriptor has 512 bytes of key values, and then a word that points to them.
// Its last fields end within TAIL_BYTES of that.
enum { KEY_BYTES = 512, TAIL_BYTES = 768, DESCRIPTOR_WORDS = 256 };

// From glibc 2.32. It stays true until a second thread is made.
extern const char single_threaded __asm__("__libc_single_threaded") __attribute__((weak));

static const int callee_saved[] = {TAM_DWARF_CALLEE_SAVED};

// The function that called exit, as it was then. musl has no unwind tables, so there it is the one
// that called the handler, and the few words of exit's own frames stay roots. `sp` is 0 if neither
// was found.
static struct {
    bool is_next;
    bool has_passed_exit;
    uintptr_t sp;
    tam_word registers[TAM_COUNT(callee_saved)];
} exiter;

struct sieve {
    tam_root_visitor *visit;
    void *context;
    size_t landmark; // The offset of that word in a descriptor, or 0 if no stack is kept.
    struct tam_range_set dead_stacks;
    struct tam_range exit_frames;
};

static _Unwind_Reason_Code find_exiter(struct _Unwind_Context *frame, void *handler)
{
    if (exiter.is_next) {
        exiter.sp = _Unwind_GetCFA(frame); // That of the frame below.
        for (size_t i = 0; i < TAM_COUNT(callee_saved); i++)
            exiter.registers[i] = _Unwind_GetGR(frame, callee_saved[i]);
    }
    if (exiter.has_passed_exit)
        return _URC_END_OF_STACK;
    exiter.has_passed_exit = _Unwind_GetRegionStart(frame) == (uintptr_t)exit;
    exiter.is_next = exiter.has_passed_exit || _Unwind_GetRegionStart(frame) == (uintptr_t)handler;
    return _URC_NO_REASON;
}

// The registers become roots by being in static data.
void tam_lost_roots_note_exit(void (*handler)(void *))
{
    _Unwind_Backtrace(find_exiter, (void *)handler);
}

static size_t find_landmark(void)
{
    if (&single_threaded && single_threaded)
        return 0;
    tam_word words[DESCRIPTOR_WORDS];
    uintptr_t self = (uintptr_t)pthread_self();
    size_t bytes = tam_peek_some(words, (const void *)self, sizeof words);
    for (size_t offset = KEY_BYTES; offset < bytes; offset += sizeof *words)
        if (words[offset / sizeof *words] == self + offset - KEY_BYTES)
            return offset;
    return 0;
}

// The descriptor, with the thread's argument and result, lies in the last page of its stack's
// block.
static void note_if_dead(struct sieve *sieve, uintptr_t handle)
{
    size_t bytes = sieve->landmark + TAIL_BYTES;
    struct tam_stack_bounds stack;
    if (tam_readable_bytes((const void *)handle, bytes) == bytes &&
        tam_libc_find_stack((pthread_t)handle, &stack) && tam_thread_id_of((pthread_t)handle) <= 0)
        tam_range_insert(&sieve->dead_stacks, (uintptr_t)stack.low,
                         tam_align_up(handle + bytes, tam_os_page_size()));
}

static uintptr_t address_of(const struct tam_root *root)
{
    return (uintptr_t)(root->copied_from ? root->copied_from : root->begin);
}

static void find_dead_stacks(const struct tam_root *root, void *context)
{
    struct sieve *sieve = context;
    if (root->sort != TAM_ROOT_RANGE || (uintptr_t)root->begin % sizeof(tam_word))
        return;
    uintptr_t address = address_of(root);
    for (const tam_word *word = root->begin; word + 1 <= (const tam_word *)root->end; word++) {
        if (*word == address - KEY_BYTES)
            note_if_dead(sieve, address - sieve->landmark);
        address += sizeof *word;
    }
}

static void pass_on(const struct sieve *sieve, const struct tam_root *root, uintptr_t begin,
                    uintptr_t end)
{
    struct tam_root part = *root;
    part.begin = (const char *)root->begin + (begin - address_of(root));
    part.end = (const char *)part.begin + (end - begin);
    part.copied_from = root->copied_from ? (const void *)begin : NULL;
    const struct tam_range *hole = &sieve->exit_frames;
    if (end <= hole->begin || hole->end <= begin) {
        sieve->visit(&part, sieve->context);
        return;
    }
    struct tam_root below = part;
    below.end = (const char *)part.begin + tam_saturating_sub(hole->begin, begin);
    sieve->visit(&below, sieve->context);
    part.begin = (const char *)part.end - tam_saturating_sub(end, hole->end);
    part.copied_from = root->copied_from ? (const void *)hole->end : NULL;
    sieve->visit(&part, sieve->context);
}

// A dead thread's result is reported as a key's value for as long as it can be joined.
static void sift(const struct tam_root *root, void *context)
{
    const struct sieve *sieve = context;
    uintptr_t at = address_of(root);
    uintptr_t end = at + (size_t)((const char *)root->end - (const char *)root->begin);
    const struct tam_range *below = tam_range_below(&sieve->dead_stacks, at);
    const struct tam_range *hole = below ? below : sieve->dead_stacks.first;
    for (; root->sort == TAM_ROOT_RANGE && hole && hole->begin < end; hole = hole->next) {
        if (at < hole->begin)
            pass_on(sieve, root, at, hole->begin);
        at = tam_max(at, hole->end);
    }
    if (at < end)
        pass_on(sieve, root, at, end);
}

bool tam_lost_roots_visit(tam_root_visitor *visit, void *context)
{
    struct sieve sieve = {.visit = visit, .context = context, .landmark = find_landmark()};
    uintptr_t sp = (uintptr_t)tam_stack_pointer_of(tam_self);
    if (sp && sp < exiter.sp)
        sieve.exit_frames = (struct tam_range){.begin = sp, .end = exiter.sp};
    bool is_done = (!sieve.landmark || tam_malloc_visit_roots(find_dead_stacks, &sieve)) &&
                   tam_malloc_visit_roots(sift, &sieve);
    tam_range_clear(&sieve.dead_stacks);
    return is_done;
}
