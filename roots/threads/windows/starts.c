// _beginthreadex and pthread_create put the argument in a block from malloc, and hand the system
// that block; pthread_create does so twice over. In each C library's block the argument is next to
// the address of the function. The block's address is in the creator's registers or newest frames,
// and then in the new thread's registers or oldest frames.
#include "roots/threads/windows/starts.h"

#include "gc/os/system.h"
#include "gc/os/table.h"
#include "gc/os/windows/api.h"
#include "roots/threads/windows/winpthreads.h"
#include "roots/windows/survey.h"

enum {
    BLOCK_WORDS = 24,   // msvcrt has the function at word 18.
    OLDEST_WORDS = 256, // They hold a CONTEXT while the loader runs on a new thread.
};

// The descriptors of joinable threads that have exited. Guarded by tam_threads_lock.
static struct tam_table finished = {.entry_bytes = sizeof(struct tam_entry)};
static bool has_lost_result;

static bool is_code(uintptr_t word)
{
    const struct tam_region *region = tam_region_at((const void *)word);
    return region && region->use == TAM_REGION_CODE;
}

static void report_word(const struct tam_visit *visit, const tam_word *word)
{
    tam_report(visit, TAM_ROOT_KEY, word, word + 1);
}

// The status is set some calls after the argument and the function.
static void report_if_descriptor(const struct tam_visit *visit, uintptr_t word)
{
    const struct tam_pthread *descriptor = (const void *)word;
    if (tam_survey_may_be_block(word) && tam_survey_covers(descriptor, sizeof *descriptor) &&
        (descriptor->status == TAM_PTHREAD_IS_LIVE ||
         (descriptor->status == 0 && is_code(descriptor->function))))
        report_word(visit, &descriptor->argument_or_result);
}

static void follow(const struct tam_visit *visit, const tam_word *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!tam_survey_may_be_block(words[i]))
            continue;
        report_if_descriptor(visit, words[i]);
        const tam_word *block = (const tam_word *)words[i];
        const tam_word *end = (const tam_word *)tam_region_at(block)->end;
        for (size_t at = 1; at < BLOCK_WORDS && block + at < end; at++) {
            if (block[at] && is_code(block[at - 1])) {
                report_word(visit, &block[at]);
                report_if_descriptor(visit, block[at]);
            }
        }
    }
}

void tam_starts_report(const struct tam_visit *visit, const struct tam_thread *thread)
{
    // The thread that collects is doing neither.
    if (thread == tam_self)
        return;
    tam_word words[TAM_NEARBY_WORDS];
    follow(visit, words, tam_thread_read_nearby(thread, words));
    const struct tam_stack_bounds *own = &thread->own_stack;
    size_t depth = own->high ? (size_t)(own->high - thread->sp) / sizeof *words : 0;
    const tam_word *oldest = (const tam_word *)own->high - OLDEST_WORDS;
    if (depth > TAM_NEARBY_WORDS - TAM_GENERAL_REGISTERS &&
        tam_survey_covers(oldest, OLDEST_WORDS * sizeof *oldest))
        follow(visit, oldest, OLDEST_WORDS);
}

static void note_descriptors(const tam_word *slots, size_t count)
{
    for (size_t i = 0; slots && i < count; i++) {
        struct tam_pthread descriptor;
        if (!tam_pthread_read(slots[i], tam_os_thread_id(), &descriptor) ||
            descriptor.status != TAM_PTHREAD_IS_LIVE)
            continue;
        TAM_SCOPE_OF(&tam_threads_lock, scope);
        if (!tam_table_find(&finished, slots[i]) && !tam_table_add(&finished, slots[i]))
            has_lost_result = true;
    }
}

void tam_results_note_own(void)
{
    const struct tam_thread_block *block = tam_own_thread_block();
    note_descriptors(block->first_slots, TAM_FIRST_TLS_SLOTS);
    note_descriptors(block->further_slots, TAM_FURTHER_TLS_SLOTS);
}

bool tam_results_report(const struct tam_visit *visit)
{
    TAM_FOR_EACH_ENTRY (struct tam_entry, entry, &finished, false)
        report_if_descriptor(visit, entry->key);
    return !has_lost_result;
}
