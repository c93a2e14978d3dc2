// The walk reaches each object by one path, and the object counts for the root of that path. Every
// pass below is linear in the objects or the samples, but for the sorting of roots, sites and
// the values of emulated TLS.
#include "gc/inspect/linux/retention.h"

#include "gc/cycle/pause.h"
#include "gc/inspect/sort.h"
#include "gc/os/memory.h"

#include <string.h>

// A root word that has no name, or a site, is listed if it keeps this part of the heap.
enum { LARGE_SHARE = 100 };

// A word of a root that leads to objects of its own.
struct word {
    size_t step;
    struct tam_amount kept;
    size_t root; // An index.
};

// A variable, a thread's stack or the like. The key is a digest of what identifies it.
struct root {
    struct tam_entry entry;
    struct tam_amount kept;
    size_t first_step;
    size_t threads;
    int last_thread;
    bool is_whole;
    double site_bytes; // Of the site that is being looked at.
};

struct reached_sample {
    size_t step;
    size_t site;
    double bytes;
};

struct rank {
    uint64_t key; // The complement of the bytes, so that the largest sorts first.
    size_t index;
};

struct survey {
    struct tam_retention *result;
    struct tam_walk walk;
    TAM_VECTOR(uint32_t) word_of_step;
    TAM_VECTOR(struct word) words;
    struct tam_emulated_values emulated;
    struct tam_table roots;
    TAM_VECTOR(struct reached_sample) samples; // Nearer ones first, as the walk met them.
    TAM_VECTOR(struct rank) ranks;
    bool is_done;
};

static enum tam_verdict follow_all(const struct tam_walk *walk, const struct tam_step *step)
{
    (void)walk;
    (void)step;
    return TAM_FOLLOW;
}

static void add_amount(struct tam_amount *sum, struct tam_amount amount)
{
    sum->objects += amount.objects;
    sum->bytes += amount.bytes;
}

static struct root *root_at(const struct survey *survey, size_t index)
{
    return tam_table_at(&survey->roots, index);
}

static struct root *root_of_step(const struct survey *survey, size_t step)
{
    return root_at(survey, survey->words.items[survey->word_of_step.items[step]].root);
}

// A step comes after the one that it was reached from.
static bool count_objects(struct survey *survey)
{
    if (!tam_vector_reserve(&survey->word_of_step, survey->walk.steps.count))
        return false;
    uint32_t *word_of = survey->word_of_step.items;
    for (size_t i = 0; i < survey->walk.steps.count; i++) {
        const struct tam_step *step = &survey->walk.steps.items[i];
        bool is_first = step->edge == TAM_EDGE_ROOT;
        word_of[i] = is_first ? (uint32_t)survey->words.count : word_of[step->from];
        if (is_first && !tam_vector_push(&survey->words, (struct word){.step = i}))
            return false;
        struct tam_amount amount = {1, tam_object_starting_at(step->object).bytes};
        add_amount(&survey->words.items[word_of[i]].kept, amount);
        add_amount(&survey->result->live, amount);
        for (struct tam_sample *sample = NULL; (sample = tam_sample_of(step->object, sample));) {
            sample->is_reached = true;
            if (!tam_vector_push(&survey->samples, (struct reached_sample){i, sample->entry.tag,
                                                                           sample->estimate.bytes}))
                return false;
        }
    }
    return true;
}

// What tells a root from others of its sort: a named variable, or else what the word is part of.
struct identity {
    uint64_t part;
    bool is_named;
    uintptr_t word; // Tells the words of an unnamed part apart. 0 if that would be of no use.
};

static struct identity identify_in(struct tam_module *module, size_t offset, uintptr_t word)
{
    const Elf64_Sym *symbol = module ? tam_symbols_find(&module->symbols, offset) : NULL;
    return (struct identity){symbol ? (uintptr_t)symbol : (uintptr_t)module, symbol, word};
}

static struct identity identify(const struct tam_holder *holder)
{
    uintptr_t slot = (uintptr_t)holder->slot;
    struct tam_module *module;
    switch (holder->sort) {
    case TAM_ROOT_DATA:
    case TAM_ROOT_RANGE:
        module = tam_known_module_at(slot);
        return identify_in(module, module ? slot - module->base : 0, slot);
    case TAM_ROOT_TLS:
        module = holder->has_module ? tam_known_module_named(holder->module) : NULL;
        return identify_in(module, TAM_TLS_SYMBOLS + holder->offset, holder->offset + 1);
    case TAM_ROOT_KEY:
        return (struct identity){(uint64_t)holder->key, true, 0};
    case TAM_ROOT_POOL:
        return (struct identity){(uintptr_t)holder->control, holder->control, slot};
    default:
        return (struct identity){(uint64_t)holder->thread_id, true, 0};
    }
}

static bool group_words(struct survey *survey)
{
    struct tam_holder holder;
    for (size_t i = 0; i < survey->words.count; i++) {
        struct word *word = &survey->words.items[i];
        tam_holder_take(&holder, &survey->walk, &survey->walk.steps.items[word->step],
                        &survey->emulated);
        struct identity identity = identify(&holder);
        bool is_whole =
            identity.is_named || word->kept.bytes < survey->result->live.bytes / LARGE_SHARE;
        uint64_t key = tam_digest_word(tam_digest_word(0, holder.sort + 1), identity.part);
        key = tam_digest_word(key, is_whole ? 0 : identity.word) | 1;
        struct root *root = tam_table_find(&survey->roots, key);
        if (!root) {
            if (!(root = tam_table_add(&survey->roots, key)))
                return false;
            *root =
                (struct root){.entry = root->entry, .first_step = word->step, .is_whole = is_whole};
        }
        // The walk goes through the threads one by one.
        root->threads += holder.thread_id != root->last_thread;
        root->last_thread = holder.thread_id;
        add_amount(&root->kept, word->kept);
        word->root = (size_t)(root - root_at(survey, 0));
    }
    return true;
}

static bool list_roots(struct survey *survey)
{
    struct tam_retention *result = survey->result;
    result->root_count = tam_table_count(&survey->roots);
    for (size_t i = 0; i < result->root_count; i++)
        if (!tam_vector_push(&survey->ranks, (struct rank){~root_at(survey, i)->kept.bytes, i}))
            return false;
    tam_sort_by(&survey->ranks, key);
    for (size_t i = 0; i < tam_min(result->root_count, TAM_LISTED_ROOTS); i++) {
        const struct root *root = root_at(survey, survey->ranks.items[i].index);
        struct tam_listed_root *listed = &result->roots[i];
        tam_holder_take(&listed->holder, &survey->walk, &survey->walk.steps.items[root->first_step],
                        &survey->emulated);
        listed->style = (struct tam_holder_style){root->is_whole, root->threads, tam_demangle};
        listed->kept = root->kept;
    }
    return true;
}

// Of the root that keeps most of the site's bytes, the sample at the middle distance.
static size_t typical_step(const struct survey *survey, size_t site, double *root_bytes)
{
    const struct reached_sample *begin = survey->samples.items;
    const struct reached_sample *end = begin + survey->samples.count;
    for (const struct reached_sample *sample = begin; sample < end; sample++)
        root_of_step(survey, sample->step)->site_bytes = 0;
    const struct root *best = NULL;
    for (const struct reached_sample *sample = begin; sample < end; sample++) {
        if (sample->site != site)
            continue;
        struct root *root = root_of_step(survey, sample->step);
        root->site_bytes += sample->bytes;
        if (!best || root->site_bytes > best->site_bytes)
            best = root;
    }
    tam_check(best);
    *root_bytes = best->site_bytes;
    double passed = 0;
    for (const struct reached_sample *sample = begin;; sample++)
        if (sample->site == site && root_of_step(survey, sample->step) == best &&
            (passed += sample->bytes) >= best->site_bytes / 2)
            return sample->step;
}

static bool list_site(struct survey *survey, size_t index)
{
    const struct tam_site *site = tam_site(index);
    struct tam_estimate live = site->estimates[TAM_LIVE];
    struct tam_listed_site *listed = &survey->result->sites[survey->result->site_count++];
    listed->estimate = (struct tam_amount){(size_t)(2 * live.objects + 1) / 2, (size_t)live.bytes};
    listed->depth = site->entry.tag;
    memcpy(listed->frames, tam_site_frames(site), listed->depth * sizeof *listed->frames);
    double root_bytes;
    size_t step = typical_step(survey, index, &root_bytes);
    listed->percent_by_root = (size_t)(100 * root_bytes / live.bytes);
    bool is_taken = tam_path_take(&listed->path, &survey->walk, &survey->walk.steps.items[step]);
    tam_vector_free(&listed->path.hops);
    return is_taken;
}

static bool list_sites(struct survey *survey)
{
    survey->ranks.count = 0;
    for (size_t i = 0; i < tam_site_count(); i++) {
        size_t bytes = (size_t)tam_site(i)->estimates[TAM_LIVE].bytes;
        survey->result->sampled_bytes += bytes;
        if (bytes && !tam_vector_push(&survey->ranks, (struct rank){~bytes, i}))
            return false;
    }
    tam_sort_by(&survey->ranks, key);
    for (size_t i = 0; i < tam_min(survey->ranks.count, TAM_LISTED_SITES); i++) {
        struct rank rank = survey->ranks.items[i];
        bool is_large = i == 0 || ~rank.key >= survey->result->sampled_bytes / LARGE_SHARE;
        if (is_large && !list_site(survey, rank.index))
            return false;
    }
    return true;
}

static void look(void *argument)
{
    struct survey *survey = argument;
    tam_walk_run(&survey->walk);
    if (!survey->walk.failed && count_objects(survey)) {
        tam_samples_drop_unreached();
        survey->is_done = group_words(survey) && list_roots(survey) && list_sites(survey);
    }
    tam_walk_end(&survey->walk);
    tam_vector_free(&survey->word_of_step);
    tam_vector_free(&survey->words);
    tam_vector_free(&survey->emulated.values);
    tam_vector_free(&survey->samples);
    tam_vector_free(&survey->ranks);
    tam_table_clear(&survey->roots);
}

bool tam_retention_survey(struct tam_buffer *text)
{
    // Mapped, since it holds addresses that must not become roots.
    struct survey survey = {.result = tam_os_map(sizeof *survey.result),
                            .walk = {.judge = follow_all, .defers_frames = true},
                            .roots = {.entry_bytes = sizeof(struct root)}};
    if (!survey.result)
        return false;
    tam_known_modules_update();
    tam_collect_hold_still(look, &survey);
    if (survey.is_done && text)
        tam_retention_print(text, survey.result);
    for (size_t i = 0; i < survey.result->site_count; i++)
        tam_path_free(&survey.result->sites[i].path);
    tam_os_unmap(survey.result, sizeof *survey.result);
    return survey.is_done;
}
