#include "roots/stacks/coroutine_scan.h"

#include "gc/os/memory.h"
#include "gc/os/system.h"
#include "roots/stacks/coroutine_audit.h"
#include "roots/stacks/coroutine_changes.h"
#include "roots/stacks/coroutine_index.h"
#include "roots/stacks/inner_stack.h"
#include "roots/stacks/mappings.h"

enum {
    STACKS_PER_CLOCK = 32,
    // Scanning a stack takes about as long as finding that this many owners are still unmarked.
    LOOKS_PER_SCAN = 16,
};

enum tam_parked tam_parked_to_report;
bool tam_coroutines_keep_digests;

static uint64_t visit_number;

// A pass over the unsettled stacks, while the program runs.
static struct pass {
    size_t next; // A place in the list.
    size_t scanned;
    size_t waiting; // For their owners to be marked.
} pass;

void tam_coroutines_begin_visit(void)
{
    visit_number++;
    pass = (struct pass){0};
}

struct tamis_stack *tam_coroutine_announced_at(const struct tam_thread *thread, const char *sp)
{
    if (tam_coroutine_contains(thread->coroutine, sp))
        return thread->coroutine;
    return tam_coroutine_contains(thread->previous_coroutine, sp) ? thread->previous_coroutine
                                                                  : NULL;
}

void tam_coroutine_keep_owner(const struct tam_visit *visit, const struct tamis_stack *stack)
{
    if (!stack->dead)
        tam_report(visit, TAM_ROOT_COROUTINE, &stack->owner, &stack->owner + 1);
}

void tam_coroutine_note_running(const struct tam_visit *visit, struct tamis_stack *stack)
{
    stack->running_in_visit = visit_number;
    if (stack->parked.sp == tam_coroutine_new_note(stack))
        stack->parked.sp = NULL;
    tam_coroutine_keep_owner(visit, stack);
}

void tam_coroutine_report_whole(const struct tam_visit *visit, const struct tamis_stack *stack)
{
    if (stack->ours)
        tam_report_touched(tam_report_frames, visit, TAM_ROOT_COROUTINE, stack->low, stack->high);
    else
        tam_report_sparse(tam_report_frames, visit, TAM_ROOT_COROUTINE, stack->low, stack->high);
}

// A new stack may have been entered and left unannounced. The page map shows that for sure. Without
// it, reading all of every new stack would be too dear, and traces below the start frame must do.
static bool holds_only_start_frame(const struct tamis_stack *stack)
{
    char *start = stack->high - TAM_START_FRAME_BYTES;
    char *lowest = start - TAM_START_FRAME_BYTES;
    if (tam_touched_pages_are_known()) {
        lowest = stack->low;
        tam_next_touched_pages(&lowest, stack->high);
        if (lowest != stack->high - tam_os_page_size())
            return false;
    }
    uintptr_t traces = 0;
    for (const tam_word *word = (const tam_word *)lowest; word < (const tam_word *)start; word++)
        traces |= *word;
    return traces == 0;
}

// Where the frames that are in use begin if the note is right, or NULL if that is unknown.
static const char *noted_frames(const struct tamis_stack *stack)
{
    char *sp = __atomic_load_n(&stack->parked.sp, __ATOMIC_RELAXED);
    if (!tam_coroutine_contains(stack, sp))
        return NULL;
    if (sp == tam_coroutine_new_note(stack))
        return holds_only_start_frame(stack) ? stack->high - TAM_START_FRAME_BYTES : NULL;
    bool is_sealed = *(const tam_word *)sp == tam_note_seal(&stack->parked);
    return is_sealed && !tam_has_inner_stack(tam_report, stack->low, sp, stack->high,
                                             TAM_START_FRAME_BYTES)
               ? sp
               : NULL;
}

// All of the stack if `frames` is NULL.
static void report_from(struct tam_visit visit, const struct tamis_stack *stack, const char *frames)
{
    visit.owner = stack->owner;
    visit.fake_stack = tam_surviving_fake_stack(stack->parked.fake_stack);
    if (stack->in_heap)
        tam_report(&visit, TAM_ROOT_COROUTINE, &stack->low, &stack->low + 1);
    if (frames)
        tam_report_frames(&visit, TAM_ROOT_COROUTINE, frames, stack->high);
    else
        tam_coroutine_report_whole(&visit, stack);
}

static void report_parked(struct tam_visit visit, const struct tamis_stack *stack)
{
    bool is_doubted = __atomic_load_n(&stack->parked.is_doubted, __ATOMIC_RELAXED);
    report_from(visit, stack, is_doubted ? NULL : noted_frames(stack));
}

// Each stack's frames are on a page of their own, far from any cache.
static struct tamis_stack *stack_at(size_t place)
{
    enum { STACKS_AHEAD = 8, RECORDS_AHEAD = 16, MOST_BYTES = 512 };
    struct tamis_stack **stacks = tam_coroutines.stacks.items;
    if (place + RECORDS_AHEAD < tam_coroutines.stacks.count) {
        __builtin_prefetch(&stacks[place + RECORDS_AHEAD]->high);
        __builtin_prefetch(&stacks[place + RECORDS_AHEAD]->dead);
        const struct tamis_stack *ahead = stacks[place + STACKS_AHEAD];
        const char *sp = __atomic_load_n(&ahead->parked.sp, __ATOMIC_RELAXED);
        for (size_t at = 0; sp && at < MOST_BYTES && sp + at < ahead->high; at += TAM_CACHE_LINE)
            __builtin_prefetch(sp + at);
    }
    return stacks[place];
}

static bool is_parked(const struct tamis_stack *stack)
{
    return !stack->dead && stack->running_in_visit != visit_number;
}

// One that fails is scanned whole, so that the program can go on.
static void audit_parked(void)
{
    for (size_t place = tam_coroutines.settled; place < tam_coroutines.stacks.count; place++) {
        struct tamis_stack *stack = stack_at(place);
        if (is_parked(stack) && !stack->parked.is_doubted && noted_frames(stack) &&
            !tam_coroutine_passes_audit(stack))
            stack->parked.is_doubted = true;
    }
}

void tam_coroutines_report_parked(const struct tam_visit *visit)
{
    if (tam_parked_to_report == TAM_PARKED_NONE)
        return;
    if (tam_coroutines_are_audited)
        audit_parked();
    size_t place = tam_parked_to_report == TAM_PARKED_ALL ? 0 : tam_coroutines.settled;
    for (; place < tam_coroutines.stacks.count; place++) {
        const struct tamis_stack *stack = stack_at(place);
        if (is_parked(stack))
            report_parked(*visit, stack);
    }
}

static void add_to_digest(const struct tam_root *root, void *digest)
{
    for (const tam_word *word = root->begin; word < (const tam_word *)root->end; word++)
        *(uint64_t *)digest = tam_digest_word(*(uint64_t *)digest, *word);
}

// A doubt can come with no write to the stack, and so must not change this.
static uint64_t digest_of(const struct tamis_stack *stack)
{
    uint64_t digest = 0;
    report_from((struct tam_visit){.visitor = add_to_digest, .context = &digest}, stack,
                noted_frames(stack));
    return digest;
}

bool tam_coroutine_is_unchanged_at(const void *address)
{
    const struct tamis_stack *stack = tam_coroutine_at((const char *)address + 1);
    return stack && tam_coroutine_is_settled(stack) && stack->digest == digest_of(stack);
}

// AddressSanitizer keeps local variables in frames of its own, which are not watched and which go
// with their thread.
static bool frames_are_elsewhere(void)
{
    return tam_has_sanitizer();
}

void tam_coroutine_try_to_settle(struct tamis_stack *stack)
{
    if (!tam_coroutine_is_watched(stack) || !is_parked(stack) || frames_are_elsewhere())
        return;
    const char *sp = __atomic_load_n(&stack->parked.sp, __ATOMIC_RELAXED);
    stack->scanned_bytes =
        tam_coroutine_contains(stack, sp) ? (size_t)(stack->high - sp) : tam_os_page_size();
    if (tam_coroutines_keep_digests)
        stack->digest = digest_of(stack);
    tam_coroutine_settle(stack);
}

// A thread may resume the stack meanwhile, so that what is read makes no sense. But then it has
// been written since it was protected, and a pause will scan it again.
static void scan_ahead(struct tamis_stack *stack, tam_root_visitor *visitor,
                       bool (*is_live)(const void *owner))
{
    if (!is_parked(stack) || stack->scanned_in_visit == visit_number)
        return;
    if (stack->owner && !is_live(stack->owner)) {
        pass.waiting++;
        return;
    }
    pass.scanned++;
    stack->scanned_in_visit = visit_number;
    tam_coroutine_try_to_settle(stack); // First, as a digest must not be newer than the scan.
    report_parked((struct tam_visit){.visitor = visitor}, stack);
}

bool tam_coroutines_scan_ahead(tam_root_visitor *visitor, bool (*is_live)(const void *owner),
                               uint64_t deadline_ns)
{
    tam_assert_held(&tam_collector_lock);
    // The stacks that one pass has scanned may lead to the owners of those that it could not.
    if (pass.next == SIZE_MAX && pass.waiting && pass.scanned * LOOKS_PER_SCAN > pass.waiting)
        pass = (struct pass){0};
    size_t count = tam_coroutines.stacks.count;
    size_t place = tam_max(pass.next, tam_coroutines.settled);
    if (place >= count || frames_are_elsewhere())
        return true;
    do
        scan_ahead(stack_at(place++), visitor, is_live);
    while (place < count && (place % STACKS_PER_CLOCK || tam_now_ns() < deadline_ns));
    pass.next = place < count ? place : SIZE_MAX;
    tam_mappings_forget();
    return false;
}
