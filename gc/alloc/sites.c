#include "gc/alloc/sites.h"

#include "gc/heap/space.h"

#include <gc/tamis_alloc.h>

enum {
    SHORT_SIZES = TAMIS_INLINE_LIMIT - 1,
    MOST_FOLLOWED = 2048,
    RECENT_SAMPLES = 8192,
    LEAST_SPACING = 1 << 13,
    MOST_SPACING = 1 << 24,
};

// A death adds one to a site's score. So it stays brief while under one object in 25 survives, and
// three survivors in a row end that.
enum { BRIEF_SCORE = 64, MOST_SCORE = 128, SURVIVAL_PENALTY = 24 };

size_t tam_siteless_sizes = SHORT_SIZES;
bool tam_brief_sites[TAM_SITES];
size_t tam_site_spacing = LEAST_SPACING;

static uint8_t scores[TAM_SITES];
// How many samples there have lately been.
static struct {
    size_t all;
    size_t brief;
    size_t lasting; // Survivors from sites that had no score left.
} recent;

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
    recent.all++;
    recent.brief += tam_brief_sites[site];
    recent.lasting += has_survived && scores[site] == 0;
    size_t score = has_survived ? tam_saturating_sub(scores[site], SURVIVAL_PENALTY)
                                : tam_min(scores[site] + 1U, MOST_SCORE);
    scores[site] = (uint8_t)score;
    tam_brief_sites[site] = score >= BRIEF_SCORE;
}

// Even a few lasting objects are worth keeping apart, but a few brief ones are not.
static void decide_whether_sites_differ(void)
{
    bool differ = recent.brief > recent.all / 8 && recent.lasting > recent.all / 2048;
    tam_siteless_sizes = differ ? 0 : SHORT_SIZES;
    if (recent.all > RECENT_SAMPLES)
        recent = (__typeof__(recent)){recent.all / 2, recent.brief / 2, recent.lasting / 2};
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
    decide_whether_sites_differ();
    adjust_spacing(count);
}
