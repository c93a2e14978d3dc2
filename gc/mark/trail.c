#include "gc/mark/trail.h"

#include "gc/heap/pages.h"
#include "gc/os/vector.h"

enum {
    BLOCK_HOPS = 512,        // A marker takes room for this many at once.
    LEAST_HOPS = 8192,       // Fewer take no longer than a millisecond.
    HEAP_BYTES_PER_HOP = 64, // At least. So both trails take at most a seventh as much.
    HOPS_PER_SIGNPOST = 16,
    HOPS_PER_SLOT = HOPS_PER_SIGNPOST / 2,
    HOPS_AHEAD = 12,
    MOST_SKIPPED = 4, // Links that may have left a chain without the trail being lost.
    GRANULES_PER_LINE = 4,
};

// The hops, each as the low bits of a granule, and after them a hash table of signposts: the places
// of some hops, by which a marker finds the trail.
static struct trail {
    TAM_VECTOR(uint32_t) words;
    size_t capacity; // In hops. A power of two, or 0.
} followed, laid;

static size_t hop_count; // Since the last turn, whether or not there was room. Atomic.

static uint32_t hop_at(size_t place)
{
    return tam_load_relaxed(followed.words.items[place & (followed.capacity - 1)]);
}

static uint32_t *signpost_for(const struct trail *trail, uint32_t hop)
{
    size_t hash = hop * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return &trail->words.items[trail->capacity + (hash & (trail->capacity / HOPS_PER_SLOT - 1))];
}

static void write_down(struct tam_trail_walker *walker, uint32_t hop)
{
    if (walker->written % BLOCK_HOPS == 0)
        walker->written = __atomic_fetch_add(&hop_count, BLOCK_HOPS, __ATOMIC_RELAXED);
    size_t place = walker->written++;
    if (place >= laid.capacity)
        return;
    tam_store_relaxed(laid.words.items[place], hop);
    if (place % HOPS_PER_SIGNPOST == 0)
        tam_store_relaxed(*signpost_for(&laid, hop), (uint32_t)place);
}

// A hop that is not found may be to a link that has been put in since, so the walker stays put.
static bool pass(struct tam_trail_walker *walker, uint32_t hop)
{
    for (size_t place = walker->expected; place <= walker->expected + MOST_SKIPPED; place++)
        if (hop_at(place) == hop) {
            walker->expected = place + 1;
            return true;
        }
    size_t place = tam_load_relaxed(*signpost_for(&followed, hop));
    if (hop_at(place) != hop)
        return false;
    walker->expected = walker->fetched = place + 1;
    return true;
}

void tam_trail_hop(struct tam_trail_walker *walker, size_t granule, size_t granules)
{
    write_down(walker, (uint32_t)granule);
    if (!followed.capacity || !pass(walker, (uint32_t)granule))
        return;
    for (; walker->fetched < walker->expected + HOPS_AHEAD; walker->fetched++) {
        size_t ahead = (granule & ~(size_t)UINT32_MAX) | hop_at(walker->fetched);
        __builtin_prefetch(tam_space.states + ahead);
        if (granules >= TAM_LENGTH_LONG)
            __builtin_prefetch(tam_class_at(ahead));
        for (size_t i = 0; i < granules; i += GRANULES_PER_LINE)
            __builtin_prefetch(tam_granule_address(ahead + i));
        __builtin_prefetch(tam_granule_address(ahead + granules - 1));
    }
}

static void drop(struct trail *trail)
{
    tam_vector_free(&trail->words);
    trail->capacity = 0;
}

void tam_trail_turn(void)
{
    struct trail spare = followed;
    followed = laid;
    laid = spare;
    size_t hops = __atomic_exchange_n(&hop_count, 0, __ATOMIC_RELAXED);
    size_t most = tam_min(tam_footprint.used / HEAP_BYTES_PER_HOP, UINT32_MAX);
    // Room for a chain that grows. What is not written costs no memory.
    size_t wanted = hops < LEAST_HOPS ? 0 : tam_min(3 * hops, most);
    size_t capacity = wanted < LEAST_HOPS ? 0 : (size_t)1 << (63 - __builtin_clzll(wanted));
    if (capacity < laid.capacity / 2)
        drop(&laid);
    if (capacity > laid.capacity &&
        tam_vector_reserve(&laid.words, capacity + capacity / HOPS_PER_SLOT))
        laid.capacity = capacity;
}

void tam_trail_forget(void)
{
    drop(&followed);
    drop(&laid);
}
