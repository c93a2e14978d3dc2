#include "gc/weak/places.h"

#include "gc/os/memory.h"

// A region's bits are mapped when the first of them is set.
enum { WORD_BITS = 64, REGION_WORDS = 128 * 1024, REGION_BITS = REGION_WORDS * WORD_BITS };

// Changed under the lock and read without it, but only for an object that the reader is freeing.
static uint64_t **regions;

#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)

// NULL if the region has no bits.
static uint64_t *word_for(size_t granule)
{
    uint64_t **all = LOAD(regions);
    uint64_t *region = all ? LOAD(all[granule / REGION_BITS]) : NULL;
    return region ? &region[granule % REGION_BITS / WORD_BITS] : NULL;
}

static TAM_COLD uint64_t *map_word_for(size_t granule)
{
    size_t count = tam_space.capacity / TAM_GRANULE / REGION_BITS + 1;
    if (!regions)
        STORE(regions, tam_os_map(count * sizeof *regions));
    if (regions)
        STORE(regions[granule / REGION_BITS], tam_os_map(REGION_WORDS * sizeof **regions));
    return word_for(granule);
}

bool tam_places_note(const void *key)
{
    if (!tam_space_contains(key))
        return true;
    size_t granule = tam_granule_of(key);
    uint64_t *word = word_for(granule);
    if (!word && !(word = map_word_for(granule)))
        return false;
    STORE(*word, *word | UINT64_C(1) << granule % WORD_BITS);
    tam_object_note_registered(key);
    return true;
}

// The first granule in [granule, end) whose bit is set, or else one that is not below `end`.
static size_t find(size_t granule, size_t end)
{
    while (granule < end) {
        const uint64_t *word = word_for(granule);
        uint64_t bits = word ? LOAD(*word) >> granule % WORD_BITS : 0;
        if (bits)
            return granule + (size_t)__builtin_ctzll(bits);
        granule = tam_align_up(granule + 1, word ? WORD_BITS : REGION_BITS);
    }
    return granule;
}

static size_t end_of(struct tam_object object)
{
    return tam_granule_of(object.begin) + object.bytes / TAM_GRANULE;
}

void tam_places_take(struct tam_object object, void (*take)(char *granule))
{
    tam_assert_held(&tam_collector_lock);
    size_t end = end_of(object);
    for (size_t at = tam_granule_of(object.begin); (at = find(at, end)) < end; at++) {
        uint64_t *word = word_for(at);
        STORE(*word, *word & ~(UINT64_C(1) << at % WORD_BITS));
        take(tam_granule_address(at));
    }
}

bool tam_places_any_within(struct tam_object object)
{
    return find(tam_granule_of(object.begin), end_of(object)) < end_of(object);
}
