#include "gc/inspect/linux/samples.h"

#include "gc/cycle/events.h"
#include "gc/inspect/linux/pprof.h"
#include "gc/inspect/names.h"
#include "gc/inspect/profile.h"

#include <string.h>
#include <unwind.h>

struct stack {
    struct tamis_frames named;
    size_t depth;
    tam_frame frames[TAM_SITE_FRAMES];
};

// In a static link only their names tell the collector's frames from the program's.
static const char allocators[] =
    "GC_\\w*(alloc|memalign|dup)\\w*|tamis_(resize|append|malloc\\w*)|"
    "tam_(try_)?(re)?allocate\\w*|tam_(resize|sample|profile|event)\\w*|"
    "(re)?allocate_slowly|allocate_large|stock_shelf";

static struct tam_table sites = {.entry_bytes = sizeof(struct tam_site)};
static TAM_VECTOR(tam_frame) frames;
static struct tam_table samples = {.entry_bytes = sizeof(struct tam_sample)};
static double peak_bytes;
static size_t changes;

// The shared library, whose frames are left out. NULL in a static link.
static const struct tam_module *own_module(void)
{
    const struct tam_module *module = tam_known_module_at((uintptr_t)own_module);
    return module && module->number > 1 ? module : NULL;
}

static _Unwind_Reason_Code add_native_frame(struct _Unwind_Context *context, void *argument)
{
    struct stack *stack = argument;
    int interrupted;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    const struct tam_module *module = tam_known_module_at(address - !interrupted);
    if (address > 1 && (stack->depth > 0 || !module || module != own_module()))
        stack->frames[stack->depth++] = tam_frame_in(module, address - !interrupted);
    return stack->depth < TAM_SITE_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static bool add_named_frame(struct tamis_frames *named, const char *function, const char *file,
                            int line)
{
    struct stack *stack = (struct stack *)named;
    tam_frame frame = stack->depth < TAM_SITE_FRAMES ? tam_frame_named(function, file, line) : 0;
    if (frame)
        stack->frames[stack->depth++] = frame;
    return stack->depth < TAM_SITE_FRAMES;
}

// NULL if memory is exhausted.
static struct tam_site *site_of(const struct stack *stack)
{
    uint64_t digest = tam_digest_frames(stack->frames, stack->depth);
    struct tam_site *site = tam_table_find(&sites, digest);
    size_t first = frames.count;
    if (site || !tam_vector_reserve(&frames, first + TAM_SITE_FRAMES) ||
        !(site = tam_table_add(&sites, digest)))
        return site;
    *site = (struct tam_site){.entry = site->entry, .first_frame = first};
    site->entry.tag = (uint32_t)stack->depth;
    memcpy(frames.items + first, stack->frames, stack->depth * sizeof *stack->frames);
    frames.count += stack->depth;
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

static void add_to(struct tam_estimate *sum, struct tam_estimate estimate, double share)
{
    sum->objects += share * estimate.objects;
    sum->bytes += share * estimate.bytes;
}

static void note_change(void)
{
    __atomic_store_n(&changes, changes + 1, __ATOMIC_RELAXED);
}

void tam_samples_add(struct tam_object object, size_t weight)
{
    struct stack stack = {.named.add = add_named_frame};
    struct tamis_namers namers = tam_current_namers();
    if (namers.frames)
        namers.frames(&stack.named);
    if (stack.depth == 0) {
        tam_known_modules_update();
        _Unwind_Backtrace(add_native_frame, &stack);
    }

    TAM_LOCK_SCOPE();
    struct tam_site *site = site_of(&stack);
    struct tam_sample *sample = site ? tam_table_add(&samples, (uintptr_t)object.begin) : NULL;
    if (!sample)
        return;
    *sample =
        (struct tam_sample){.entry = sample->entry,
                            .estimate = {(double)weight / (double)object.bytes, (double)weight}};
    sample->entry.tag = (uint32_t)(site - tam_site(0));
    add_to(&site->estimates[TAM_ALLOCATED], sample->estimate, 1);
    count_in_page(object.begin, 1);
    note_change();
}

void tam_profile_forget(struct tam_object object)
{
    for (void *sample; (sample = tam_table_find(&samples, (uintptr_t)object.begin));) {
        tam_table_remove(&samples, sample);
        count_in_page(object.begin, -1);
        note_change();
    }
}

size_t tam_samples_changes(void)
{
    return __atomic_load_n(&changes, __ATOMIC_RELAXED);
}

size_t tam_site_count(void)
{
    return sites.length;
}

struct tam_site *tam_site(size_t index)
{
    return tam_table_at(&sites, index);
}

const tam_frame *tam_site_frames(const struct tam_site *site)
{
    return frames.items + site->first_frame;
}

struct tam_sample *tam_sample_of(const char *object, const struct tam_sample *previous)
{
    if (previous)
        return tam_table_find_older(&samples, previous);
    return tam_space.pages[tam_page_of(object)].notes >= TAM_NOTE_SAMPLE
               ? tam_table_find(&samples, (uintptr_t)object)
               : NULL;
}

// A sample that is newer than the last collection may be garbage. It counts in the proportion in
// which its site's earlier ones have survived. Returns the total.
static double estimate_live(void)
{
    TAM_FOR_EACH_ENTRY (struct tam_site, site, &sites, false)
        site->estimates[TAM_LIVE] = site->untried = (struct tam_estimate){0};
    TAM_FOR_EACH_ENTRY (struct tam_sample, sample, &samples, false) {
        struct tam_site *site = tam_site(sample->entry.tag);
        add_to(sample->has_survived ? &site->estimates[TAM_LIVE] : &site->untried, sample->estimate,
               1);
    }
    double bytes = 0;
    TAM_FOR_EACH_ENTRY (struct tam_site, site, &sites, false) {
        struct tam_estimate *live = &site->estimates[TAM_LIVE];
        double tried = site->estimates[TAM_ALLOCATED].bytes - site->untried.bytes;
        add_to(live, site->untried, tried > 0 ? live->bytes / tried : 1);
        bytes += live->bytes;
    }
    return bytes;
}

static void note_if_peak(void)
{
    double bytes = estimate_live();
    if (bytes < peak_bytes)
        return;
    peak_bytes = bytes;
    TAM_FOR_EACH_ENTRY (struct tam_site, site, &sites, false)
        site->estimates[TAM_PEAK] = site->estimates[TAM_LIVE];
}

static bool pass_verdict(struct tam_sample *sample, bool is_live)
{
    if (!is_live)
        count_in_page((const void *)sample->entry.key, -1);
    if (!is_live || !sample->has_survived)
        note_change();
    sample->has_survived = true;
    sample->is_reached = false;
    return is_live;
}

static bool keep_if_marked(void *entry)
{
    struct tam_sample *sample = entry;
    return pass_verdict(sample, tam_state_load((const void *)sample->entry.key) & tam_space.colour);
}

static bool keep_if_reached(void *entry)
{
    struct tam_sample *sample = entry;
    return pass_verdict(sample, sample->is_reached);
}

void tam_profile_drop_dead(bool young)
{
    samples.settled = 0;
    tam_table_retain(&samples, keep_if_marked);
    if (!young)
        note_if_peak();
}

void tam_samples_drop_unreached(void)
{
    samples.settled = 0;
    tam_table_retain(&samples, keep_if_reached);
    note_if_peak();
}

static void add_sites(struct tam_pprof *pprof)
{
    TAM_LOCK_SCOPE();
    bool is_at_peak = estimate_live() > peak_bytes;
    TAM_FOR_EACH_ENTRY (struct tam_site, site, &sites, false) {
        uint64_t values[2 * TAM_MEASURES];
        for (size_t i = 0; i < TAM_MEASURES; i++) {
            struct tam_estimate estimate =
                site->estimates[i == TAM_PEAK && is_at_peak ? TAM_LIVE : i];
            values[2 * i] = (uint64_t)(2 * estimate.objects + 1) / 2;
            values[2 * i + 1] = (uint64_t)estimate.bytes;
        }
        tam_pprof_add(pprof, tam_site_frames(site), site->entry.tag, values);
    }
}

struct tam_buffer tam_samples_encode(void)
{
    static const char *const measures[TAM_MEASURES] = {
        [TAM_ALLOCATED] = "alloc", [TAM_LIVE] = "inuse", [TAM_PEAK] = "peak"};
    tam_known_modules_update();
    struct tam_pprof pprof;
    tam_pprof_begin(&pprof, measures, TAM_MEASURES, tam_sample_period,
                    own_module() ? NULL : allocators);
    add_sites(&pprof);
    tam_pprof_end(&pprof);
    return pprof.buffer;
}
