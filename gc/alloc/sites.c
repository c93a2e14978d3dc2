#include "gc/alloc/sites.h"

#include "gc/heap/space.h"

enum { MOST_FOLLOWED = 2048, LEAST_SPACING = 1 << 13, MOST_SPACING = 1 << 24 };

// A death adds one to a site's score. So it stays brief while under one object in 25 survives, and
// three survivors in a row end that.
enum { BRIEF_SCORE = 64, MOST_SCORE = 128, SURVIVAL_PENALTY = 24 };

bool tam_brief_sites[TAM_SITES];
size_t tam_site_spacing = LEAST_SPACING;

static uint8_t scores[TAM_SITES];

// Each is a granule's number times TAM_SITES, plus a site. Atomic, but threads that race or are
// stopped half-way may lose a sample, or bring an old one back.
static uint64_t followed[MOST_FOLLOWED];
static size_t offered;

void *tam_sites_follow(void *object, size_t site)
{
    size_t index = __atomic_load_n(&offered, __ATOMIC_RELAXED);
    if (index < MOST_FOLLOWED)
        __atomic_store_n(&followed[index], tam_granule_of(object) * TAM_SITES + site,
                         __ATOMIC_RELAXED);
    __atomic_store_n(&offered, index + 1, __ATOMIC_RELAXED);
    return object;
}

static void judge(size_t site, bool has_survived)
{
    size_t score = has_survived ? tam_saturating_sub(scores[site], SURVIVAL_PENALTY)
                                : tam_min(scores[site] + 1U, MOST_SCORE);
    scores[site] = (uint8_t)score;
    tam_brief_sites[site] = score >= BRIEF_SCORE;
}

// So that the next samples are spread over all that is allocated until the next collection.
static void adjust_spacing(size_t count)
{
    for (; count > MOST_FOLLOWED / 2 && tam_site_spacing < MOST_SPACING; count /= 2)
        tam_site_spacing *= 2;
    for (; count < MOST_FOLLOWED / 8 && tam_site_spacing > LEAST_SPACING; count = 2 * count + 1)
        tam_site_spacing /= 2;
}

void tam_sites_learn(void)
{
    size_t count = __atomic_exchange_n(&offered, 0, __ATOMIC_RELAXED);
    for (size_t i = 0; i < tam_min(count, MOST_FOLLOWED); i++) {
        uint64_t sample = __atomic_load_n(&followed[i], __ATOMIC_RELAXED);
        judge(sample % TAM_SITES, tam_space.states[sample / TAM_SITES] & tam_space.colour);
    }
    adjust_spacing(count);
}
