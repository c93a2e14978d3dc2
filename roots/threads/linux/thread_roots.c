#include "roots/threads/linux/thread_roots.h"

#include "gc/heap/extent.h"
#include "gc/heap/pool.h"
#include "roots/modules/foreign_tls.h"
#include "roots/stacks/linux/handler_frame.h"
#include "roots/stacks/peek.h"
#include "roots/stacks/stack.h"
#include "roots/threads/linux/context.h"
#include "roots/threads/linux/libc.h"

typedef void part_reporter(const struct tam_visit *visit, const struct tam_thread *thread);

static bool is_dozing(const struct tam_thread *thread)
{
    return (__atomic_load_n(&thread->state, __ATOMIC_RELAXED) & TAM_DOZING) && thread != tam_self;
}

static void report_registers(const struct tam_visit *visit, const struct tam_thread *thread)
{
    const ucontext_t *context = tam_thread_context(thread);
    if (!context) {
        // The others are on the stack, which may itself be an object.
        tam_report(visit, TAM_ROOT_REGISTERS, &thread->saved_sp, &thread->saved_sp + 1);
        return;
    }
    const stack_t *altstack = &context->uc_stack;
    const char *frame_end = tam_context_sp(context);
    if (tam_altstack_contains(altstack, context) && !tam_altstack_contains(altstack, frame_end))
        frame_end = (const char *)altstack->ss_sp + altstack->ss_size;
    tam_context_report(visit, context, frame_end);
}

static void report_keys(const struct tam_visit *visit, const struct tam_thread *thread)
{
    tam_libc_report_keys(visit, thread->handle);
}

void tam_thread_visit_keys(const struct tam_thread *thread, tam_key_visitor *visit, void *context)
{
    tam_libc_visit_keys(thread->handle, visit, context);
}

size_t tam_thread_read_nearby(const struct tam_thread *thread, tam_word words[TAM_NEARBY_WORDS])
{
    const ucontext_t *context = tam_thread_context(thread);
    const char *sp = context ? tam_context_sp(context) - tam_red_zone_bytes : thread->saved_sp;
    size_t count = 0;
    const tam_word *registers = context ? tam_context_registers(context, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        words[i] = registers[i];
    if (!sp)
        return count;
    sp = (const char *)tam_align_down((uintptr_t)sp, sizeof *words);
    const struct tam_stack_bounds *own = &thread->own_stack;
    if (sp < own->low || sp >= own->high)
        return count +
               tam_peek_some(words + count, sp, (TAM_NEARBY_WORDS - count) * sizeof *words) /
                   sizeof *words;
    for (const tam_word *word = (const tam_word *)sp;
         word < (const tam_word *)own->high && count < TAM_NEARBY_WORDS; word++)
        words[count++] = *word;
    return count;
}

// A block from malloc counts, for the sake of the search for those that are lost.
static bool reaches_object(uintptr_t word)
{
    char *begin;
    char *end;
    return word != 0 && (tam_heap_extent((const void *)word, &begin, &end) ||
                         tam_heap_extent((const void *)(word - 1), &begin, &end) ||
                         tam_pool_extent((const void *)word, &begin, &end));
}

static void summarise(const struct tam_root *root, void *context)
{
    struct tam_summary *summary = context;
    for (const tam_word *word = root->begin; word < (const tam_word *)root->end; word++) {
        if (!reaches_object(*word))
            continue;
        if (summary->count < TAM_COUNT(summary->words))
            summary->words[summary->count++] = *word;
        else
            summary->status = TAM_SUMMARY_TOO_LONG;
    }
}

// Nothing changes a parked thread's registers or keys, and they come to several KiB. For one that
// is dozing through collections, it pays to pick out the pointers once.
static void report_part(const struct tam_visit *visit, const struct tam_thread *thread,
                        part_reporter *report, enum tam_root_sort sort, struct tam_summary *summary)
{
    bool stays_parked = is_dozing(thread) && !thread->fake_stack;
    if (stays_parked && summary->status == TAM_SUMMARY_STALE) {
        *summary = (struct tam_summary){.status = TAM_SUMMARY_VALID};
        report(&(struct tam_visit){.visitor = summarise, .context = summary}, thread);
    }
    if (stays_parked && summary->status == TAM_SUMMARY_VALID)
        tam_report(visit, sort, summary->words, summary->words + summary->count);
    else
        report(visit, thread);
}

// Passed off as a copy, a short range is scanned at once, while it is still in the cache.
static void report_eagerly(const struct tam_root *root, void *context)
{
    const struct tam_visit *visit = context;
    struct tam_root copy = *root;
    if (!root->owner && !root->copied_from &&
        (size_t)((const char *)root->end - (const char *)root->begin) <= TAM_KIB)
        copy.copied_from = root->begin;
    visit->visitor(&copy, visit->context);
}

static bool report_thread(const struct tam_visit *visit, struct tam_thread *thread)
{
    if (thread->internal)
        return true;
    struct tam_visit in_thread = *visit;
    if (is_dozing(thread))
        in_thread = (struct tam_visit){.visitor = report_eagerly, .context = (void *)visit};
    in_thread.thread_id = thread->id;
    in_thread.fake_stack = thread->fake_stack;
    report_part(&in_thread, thread, report_registers, TAM_ROOT_REGISTERS, &thread->registers);
    if (!tam_stacks_report(&in_thread, thread))
        return false;
    if (!thread->handle)
        return true;
    in_thread.fake_stack = NULL;
    report_part(&in_thread, thread, report_keys, TAM_ROOT_KEY, &thread->key_values);
    return tam_tls_report(&in_thread, thread) && tam_foreign_tls_report(&in_thread, thread);
}

// An idle thread's memory has long left the caches, and is on pages of its own.
static void prefetch(const struct tam_thread *thread)
{
    enum { LINE = 64, STACK_LINES = 8, TLS_LINES = 5 };
    const char *context = (const char *)tam_thread_context(thread);
    if (!context)
        return;
    for (size_t offset = 0; offset < offsetof(ucontext_t, uc_mcontext) + 4 * LINE; offset += LINE)
        __builtin_prefetch(context + offset);
    for (size_t line = 1; line <= STACK_LINES; line++)
        __builtin_prefetch((const void *)((uintptr_t)thread->own_stack.high - line * LINE));
    for (size_t line = 0; line < TLS_LINES; line++)
        __builtin_prefetch((const void *)((uintptr_t)thread->pointer +
                                          (tam_tls_above_pointer ? line : -line - 1) * LINE));
}

bool tam_threads_report(const struct tam_visit *visit)
{
    const struct tam_thread *ahead = tam_threads_ahead();
    for (struct tam_thread *thread = tam_threads; thread; thread = thread->next) {
        if (ahead) {
            prefetch(ahead);
            ahead = ahead->next;
        }
        if (!report_thread(visit, thread))
            return false;
    }
    return true;
}
