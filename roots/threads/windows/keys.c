#include "roots/threads/windows/keys.h"

#include "gc/os/windows/api.h"
#include "roots/stacks/peek.h"
#include "roots/threads/windows/winpthreads.h"
#include "roots/windows/survey.h"

enum {
    FLS_CHUNKS = 8,
    FIRST_FLS_CHUNK_SLOTS = 16,
    MOST_PTHREAD_KEYS = 1 << 20,
    // In realloc, a register may point to a block's header and not to its contents.
    HEADER_WORDS = 4,
};

// Of one thread or fiber. Each chunk is twice as long as the one before, and has one more word at
// its start.
struct fiber_slots {
    LIST_ENTRY others;
    const tam_word *chunks[FLS_CHUNKS];
};

// Called for each array of values, which may not be readable.
typedef void table_visitor(const tam_word *values, size_t count, size_t first_key, void *context);

static bool is_probed;
static bool is_understood;

static void visit_chunks(const struct fiber_slots *slots, table_visitor *visit, void *context)
{
    for (size_t i = 0; i < FLS_CHUNKS; i++) {
        size_t count = (size_t)FIRST_FLS_CHUNK_SLOTS << i;
        if (slots->chunks[i])
            visit(slots->chunks[i] + 1, count, count - FIRST_FLS_CHUNK_SLOTS, context);
    }
}

static void look_for_probe(const tam_word *values, size_t count, size_t first_key, void *key)
{
    size_t index = *(DWORD *)key - first_key;
    tam_word value;
    if (index < count && tam_peek(&value, values + index, sizeof value) && value == (uintptr_t)key)
        is_understood = true;
}

// At load, since it uses the process's heap, which must not be waited for with the collector's
// lock.
__attribute__((constructor(101))) static void probe_fiber_slots(void)
{
    if (is_probed)
        return;
    is_probed = true;
    DWORD key = FlsAlloc(NULL);
    struct fiber_slots slots;
    if (FlsSetValue(key, &key) &&
        tam_peek(&slots, tam_own_thread_block()->fiber_slots, sizeof slots))
        visit_chunks(&slots, look_for_probe, &key);
    FlsSetValue(key, NULL);
    FlsFree(key);
}

bool tam_keys_are_understood(void)
{
    probe_fiber_slots(); // In case a constructor of the program's has come first.
    return is_understood;
}

static void visit_fiber_slots(uintptr_t word, table_visitor *visit, void *context)
{
    const struct fiber_slots *slots = (const void *)word;
    if (tam_survey_may_be_block(word) && tam_survey_covers(slots, sizeof *slots) &&
        tam_region_at(slots->others.Flink) && tam_region_at(slots->others.Blink))
        visit_chunks(slots, visit, context);
}

bool tam_pthread_read(uintptr_t word, int id, struct tam_pthread *copy)
{
    return word && word % sizeof word == 0 && tam_peek(copy, (const void *)word, sizeof *copy) &&
           copy->id == (uint32_t)id && copy->key_count <= MOST_PTHREAD_KEYS;
}

// pthread_setspecific moves the values with realloc, under a lock, and stores their new address
// afterwards. In between, only the thread's registers and newest frames know it.
static void visit_moving_keys(const struct tam_thread *thread, size_t key_count,
                              table_visitor *visit, void *context)
{
    tam_word words[TAM_NEARBY_WORDS];
    size_t count = tam_thread_read_nearby(thread, words);
    for (size_t i = 0; i < count; i++)
        if (tam_survey_may_be_block(words[i]))
            visit((const tam_word *)words[i], key_count + HEADER_WORDS, 0, context);
}

static void visit_slots(const struct tam_thread *thread, const tam_word *slots, size_t count,
                        size_t first_key, table_visitor *visit, void *context)
{
    if (!tam_survey_covers(slots, count * sizeof *slots))
        return;
    visit(slots, count, first_key, context);
    for (size_t i = 0; i < count; i++) {
        struct tam_pthread descriptor;
        if (!tam_survey_may_be_block(slots[i]) ||
            !tam_pthread_read(slots[i], thread->id, &descriptor))
            continue;
        visit(descriptor.key_values, descriptor.key_count, 0, context);
        if (descriptor.keys_lock != TAM_PTHREAD_UNLOCKED && descriptor.key_count)
            visit_moving_keys(thread, descriptor.key_count, visit, context);
        // Being no key's value, it is given a number that no key has.
        visit(&((const struct tam_pthread *)slots[i])->argument_or_result, 1, SIZE_MAX, context);
    }
}

static void visit_tables(const struct tam_thread *thread, table_visitor *visit, void *context)
{
    const struct tam_thread_block *block = thread->block;
    visit_slots(thread, block->first_slots, TAM_FIRST_TLS_SLOTS, 0, visit, context);
    visit_slots(thread, block->further_slots, TAM_FURTHER_TLS_SLOTS, TAM_FIRST_TLS_SLOTS, visit,
                context);
    visit_fiber_slots((uintptr_t)block->fiber_slots, visit, context);
}

static void report_table(const tam_word *values, size_t count, size_t first_key, void *visit)
{
    (void)first_key;
    tam_report_surveyed(visit, TAM_ROOT_KEY, values, values + count);
}

void tam_keys_report(const struct tam_visit *visit, const struct tam_thread *thread)
{
    visit_tables(thread, report_table, (void *)visit);
}

void tam_keys_report_fiber_slots(const struct tam_visit *visit, uintptr_t word)
{
    visit_fiber_slots(word, report_table, (void *)visit);
}

struct key_visit {
    tam_key_visitor *visit;
    void *context;
};

static void visit_values(const tam_word *values, size_t count, size_t first_key, void *context)
{
    const struct key_visit *keys = context;
    const char *begin = (const char *)values;
    const char *end = tam_survey_next_readable(&begin, (const char *)(values + count));
    for (size_t i = 0; begin == (const char *)values && (const char *)(values + i) < end; i++)
        if (values[i])
            keys->visit((long)(first_key + i), values[i], keys->context);
}

void tam_thread_visit_keys(const struct tam_thread *thread, tam_key_visitor *visit, void *context)
{
    visit_tables(thread, visit_values, &(struct key_visit){visit, context});
}
