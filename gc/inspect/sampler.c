#include "gc/inspect/sampler.h"

#include "gc/inspect/profile.h"
#include "gc/os/memory.h"
#include "gc/os/system.h"

#define TAILS_BYTES (sizeof(void *) * TAM_MAX_KINDS * TAM_CLASSES)

static size_t random_below(uint64_t *state, size_t limit)
{
    if (!*state)
        *state = tam_now_ns() ^ (uintptr_t)state;
    return (size_t)((unsigned __int128)tam_random(state) * limit >> 64);
}

// The bytes to the next sample. Nearly without memory, so that short threads get their share.
static ptrdiff_t random_gap(struct tam_sampler *sampler)
{
    enum { STEPS_PER_PERIOD = 32 };
    size_t step = tam_sample_period / STEPS_PER_PERIOD;
    size_t gap = random_below(&sampler->random, 2 * step);
    while (random_below(&sampler->random, STEPS_PER_PERIOD) != 0)
        gap += step;
    return (ptrdiff_t)gap;
}

void tam_sampler_init(struct tam_sampler *sampler)
{
    sampler->reuse_limit = tam_sample_period ? random_gap(sampler) : PTRDIFF_MAX;
}

void tam_sampler_free(struct tam_sampler *sampler)
{
    if (sampler->tails)
        tam_os_unmap(sampler->tails, TAILS_BYTES);
}

// No cell is ever in two lists, as a forked child gives them up as it finds them.
static void cut_after(struct tam_sampler *sampler, struct tamis_run *run, size_t cells)
{
    void **link = &run->free;
    for (; cells > 0 && *link; cells--)
        link = *link;
    void *chosen = *link;
    if (!chosen || (!sampler->tails && !(sampler->tails = tam_os_map(TAILS_BYTES))))
        return;
    const struct tam_page *block = tam_block_of(chosen);
    *link = NULL;
    tam_compiler_barrier();
    sampler->tails[block->kind][block->size_class] = chosen;
}

void tam_sampler_listed(struct tam_sampler *sampler, struct tamis_run *run)
{
    const struct tam_class *cells = &tam_classes[tam_space.pages[run->block].size_class];
    size_t byte = random_below(&sampler->random, tam_sample_period);
    if (byte < (size_t)cells->cells * cells->cell_bytes)
        cut_after(sampler, run, byte / cells->cell_bytes);
}

void tam_sampler_mend(struct tam_sampler *sampler, struct tamis_run *run, unsigned kind,
                      unsigned size_class)
{
    void *tail = sampler->tails ? sampler->tails[kind][size_class] : NULL;
    if (!tail)
        return;
    void **link = &run->free;
    while (*link)
        link = *link;
    sampler->tails[kind][size_class] = NULL;
    tam_compiler_barrier();
    *link = tail;
}

// For an empty run.
static bool sample_tail(struct tam_sampler *sampler, struct tamis_run *run, unsigned kind,
                        unsigned size_class)
{
    tam_sampler_mend(sampler, run, kind, size_class);
    if (run->free)
        tam_profile_add(run->free, tam_classes[size_class].cell_bytes, tam_sample_period);
    return run->free;
}

// Cells that must be cleared leave their bin one by one, and others all at once.
void tam_sampler_prepare(struct tam_sampler *sampler, struct tamis_run *run, struct tam_bin *bin,
                         unsigned kind, unsigned size_class, size_t *reused_bytes)
{
    if (run->free || sample_tail(sampler, run, kind, size_class) || !bin || !bin->first)
        return;
    size_t cell_bytes = tam_classes[size_class].cell_bytes;
    ptrdiff_t reused = (ptrdiff_t)*reused_bytes;
    if (run->cleared) {
        size_t weight = 0;
        for (; reused + (ptrdiff_t)cell_bytes > sampler->reuse_limit; weight += tam_sample_period)
            sampler->reuse_limit += random_gap(sampler);
        if (weight)
            tam_profile_add(bin->first, cell_bytes, weight);
    } else if (reused + (ptrdiff_t)bin->bytes > sampler->reuse_limit) {
        struct tam_bin all = *bin;
        *bin = (struct tam_bin){0};
        tam_compiler_barrier();
        run->free = all.first;
        *reused_bytes += all.bytes;
        ptrdiff_t before = sampler->reuse_limit - reused;
        sampler->reuse_limit += random_gap(sampler);
        cut_after(sampler, run, before > 0 ? (size_t)before / cell_bytes : 0);
        if (!run->free)
            sample_tail(sampler, run, kind, size_class);
    }
}

void tam_sampler_large(const void *object, size_t bytes)
{
    static _Thread_local uint64_t random;
    if (random_below(&random, tam_sample_period) < bytes)
        tam_profile_add(object, bytes, tam_max(bytes, tam_sample_period));
}
