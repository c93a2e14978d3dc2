#include "gc/inspect/profile.h"

#include "gc/cycle/events.h"
#include "gc/inspect/linux/pprof.h"
#include "gc/os/lock.h"
#include "gc/os/message.h"
#include "gc/os/settings.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unwind.h>

// Half of this cost up to 9% on programs that do nothing but allocate.
#define DEFAULT_PERIOD TAM_MIB
#define LEAST_PERIOD (128 * TAM_KIB)

enum { MOST_FRAMES = 64 };

struct stack {
    size_t depth;
    uintptr_t frames[MOST_FRAMES];
};

// The key is the object, and the tag its site's index.
struct sample {
    struct tam_entry entry;
    struct tam_estimate estimate;
};

// From the linker: the start of this module.
extern const char own_start[] __asm__("__ehdr_start") TAM_HIDDEN;

size_t tam_sample_period;

static struct tam_output output = {.what = "profile"};
static struct tam_profile profile = {.sites = {.entry_bytes = sizeof(struct tam_site)}};
static struct tam_table samples = {.entry_bytes = sizeof(struct sample)};
static double peak_bytes;

static void measure_own_module(void)
{
    const Elf64_Ehdr *file = (const void *)own_start;
    const Elf64_Phdr *headers = (const void *)(own_start + file->e_phoff);
    for (size_t i = 0; (uintptr_t)headers != getauxval(AT_PHDR) && i < file->e_phnum; i++)
        if (headers[i].p_type == PT_LOAD)
            profile.own_bytes = headers[i].p_vaddr + headers[i].p_memsz;
}

void tam_profile_init(void)
{
    if (!tam_output_choose(&output, "TAMIS_PROFILE"))
        return;
    // An unwritable file should be known before the program has run for hours.
    tam_output_write(&output, &(struct tam_buffer){0}, false);
    if (!output.pattern)
        return;
    size_t period = DEFAULT_PERIOD;
    if (tam_setting_size("TAMIS_PROFILE_PERIOD", &period) && period < LEAST_PERIOD) {
        tam_complain("ignoring TAMIS_PROFILE_PERIOD: expected a size of at least %zuk",
                     LEAST_PERIOD / TAM_KIB);
        period = DEFAULT_PERIOD;
    }
    measure_own_module();
    tam_sample_period = period;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument)
{
    struct stack *stack = argument;
    int interrupted;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    if (address > 1 && (stack->depth > 0 || address - (uintptr_t)own_start >= profile.own_bytes))
        stack->frames[stack->depth++] = address - !interrupted;
    return stack->depth < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// NULL if memory is exhausted. Sites are never removed, so their indexes last.
static struct tam_site *site_of(const struct stack *stack)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < stack->depth; i++)
        hash = tam_random(&(uint64_t){hash ^ stack->frames[i]});
    struct tam_site *site = tam_table_find(&profile.sites, hash | 1);
    size_t first = profile.frames.count;
    if (site || !tam_vector_reserve(&profile.frames, first + MOST_FRAMES) ||
        !(site = tam_table_add(&profile.sites, hash | 1)))
        return site;
    *site = (struct tam_site){.entry = site->entry, .first_frame = first};
    site->entry.tag = (uint32_t)stack->depth;
    memcpy(profile.frames.items + first, stack->frames, stack->depth * sizeof *stack->frames);
    profile.frames.count += stack->depth;
    return site;
}

// Frees get their fast path back when a page's last sample has gone. A count that has reached the
// most that fits stays there.
static void count_in_page(const void *object, int change)
{
    uint8_t *notes = &tam_space.pages[tam_page_of(object)].notes;
    if (*notes < 256 - TAM_NOTE_SAMPLE && (change > 0 || *notes >= TAM_NOTE_SAMPLE))
        *notes += change * TAM_NOTE_SAMPLE;
}

static void add_to(struct tam_estimate *sum, struct tam_estimate estimate)
{
    sum->objects += estimate.objects;
    sum->bytes += estimate.bytes;
}

void tam_profile_add(struct tam_object object, size_t weight)
{
    struct stack stack = {0};
    int saved_errno = errno;
    _Unwind_Backtrace(add_frame, &stack);
    errno = saved_errno;

    TAM_LOCK_SCOPE();
    struct tam_site *site = site_of(&stack);
    struct sample *sample = site ? tam_table_add(&samples, (uintptr_t)object.begin) : NULL;
    if (!sample)
        return;
    sample->entry.tag = (uint32_t)(site - (struct tam_site *)tam_table_at(&profile.sites, 0));
    sample->estimate = (struct tam_estimate){(double)weight / (double)object.bytes, (double)weight};
    add_to(&site->estimates[TAM_ALLOCATED], sample->estimate);
    count_in_page(object.begin, 1);
}

void tam_profile_forget(struct tam_object object)
{
    for (void *sample; (sample = tam_table_find(&samples, (uintptr_t)object.begin));) {
        tam_table_remove(&samples, sample);
        count_in_page(object.begin, -1);
    }
}

static bool keep_if_live(void *entry)
{
    const void *object = (const void *)((struct sample *)entry)->entry.key;
    if (tam_state_load(object) & tam_space.colour)
        return true;
    count_in_page(object, -1);
    return false;
}

static void sum_samples(void)
{
    double bytes = 0;
    TAM_FOR_EACH_ENTRY (struct tam_site, site, &profile.sites, false)
        site->estimates[TAM_LIVE] = (struct tam_estimate){0};
    TAM_FOR_EACH_ENTRY (struct sample, sample, &samples, false) {
        struct tam_site *site = tam_table_at(&profile.sites, sample->entry.tag);
        add_to(&site->estimates[TAM_LIVE], sample->estimate);
        bytes += sample->estimate.bytes;
    }
    if (bytes < peak_bytes)
        return;
    peak_bytes = bytes;
    TAM_FOR_EACH_ENTRY (struct tam_site, site, &profile.sites, false)
        site->estimates[TAM_PEAK] = site->estimates[TAM_LIVE];
}

void tam_profile_drop_dead(bool young)
{
    samples.settled = 0;
    tam_table_retain(&samples, keep_if_live);
    if (!young)
        sum_samples();
}

static struct tam_buffer encode(void)
{
    struct tam_pprof pprof = {0};
    tam_lock(&tam_collector_lock);
    sum_samples();
    tam_pprof_begin(&pprof, &profile);
    tam_unlock(&tam_collector_lock);
    tam_pprof_end(&pprof);
    return pprof.buffer;
}

int tam_profile_write(const char *path)
{
    struct tam_buffer buffer = encode();
    int error = tam_buffer_write(&buffer, path, false);
    tam_vector_free(&buffer.bytes);
    return error;
}

void tam_profile_finish(void)
{
    struct tam_buffer buffer = encode();
    tam_output_write(&output, &buffer, false);
    tam_vector_free(&buffer.bytes);
}
