#include "gc/heap/pool_supply.h"

#include "gc/os/lock.h"
#include "gc/os/memory.h"
#include "gc/os/system.h"

#define LEAST_KEPT_BYTES TAM_MIB
#define LEAST_KEPT_BY_MALLOC (3 * TAM_MIB)
// By all arenas together, beyond their shares. glibc keeps up to as much in each of its own.
#define MOST_KEPT_BYTES (64 * TAM_MIB)
// What a small heap may have idle at its peak, once it has shown that it takes memory back.
#define LEAST_CHURN_BYTES (4 * TAM_MIB)
// Memory that is wanted again later than this was worth giving back.
#define LATELY_NS TAM_NS_PER_S
// In smaller heaps huge pages measured no faster, under a hypervisor, and took 3% more memory.
#define LEAST_BYTES_FOR_HUGE (63 * TAM_MIB)
// Copying takes about this long, so a block that has to move waits no longer for a collection.
enum { COPIED_BYTES_PER_NS = 2 };

#define CHUNK_OF(link, field) TAM_POOL_MEMBER(link, struct tam_pool_chunk, field)

// Both atomic.
static size_t all_kept_bytes;
static struct tam_lock *malloc_readers_lock = &tam_collector_lock;

// No object exists yet, so it does not matter what another thread is doing under the old lock.
void tam_pool_supply_respect(struct tam_lock *collector_lock)
{
    __atomic_store_n(&malloc_readers_lock, collector_lock, __ATOMIC_RELAXED);
}

static struct tam_lock *readers_lock(const struct tam_pool_supply *supply)
{
    return supply->is_for_malloc ? __atomic_load_n(&malloc_readers_lock, __ATOMIC_RELAXED)
                                 : &tam_collector_lock;
}

// Rooms are sorted exactly up to 8 pages, and then in four steps to each doubling.
static size_t room_index(size_t pages)
{
    size_t shift = pages < 8 ? 0 : (size_t)(61 - __builtin_clzll(pages));
    return 4 * shift + (pages >> shift);
}

static void sort_by_room(struct tam_pool_supply *supply, struct tam_pool_chunk *chunk)
{
    size_t index = room_index(chunk->pages.room);
    tam_pool_link_append(&supply->chunks_by_room[index], &chunk->vacancy);
    supply->rooms |= UINT64_C(1) << index;
}

void tam_pool_supply_unmap_retired(struct tam_pool_supply *supply)
{
    struct tam_lock *lock = readers_lock(supply);
    if (!tam_try_lock(lock))
        return;
    while (supply->retired_chunks.next) {
        struct tam_pool_chunk *chunk = CHUNK_OF(supply->retired_chunks.next, vacancy);
        tam_pool_link_remove(&chunk->vacancy);
        tam_pool_unmap(chunk);
    }
    tam_unlock(lock);
}

// The slow part of unmapping is done here, without the collector lock. The header's pages stay.
static void retire(struct tam_pool_supply *supply, struct tam_pool_chunk *chunk)
{
    size_t header = chunk->is_huge ? TAM_POOL_CHUNK_BYTES / 2 : TAM_POOL_SPAN_BYTES;
    if (chunk->mapped_bytes > header)
        tam_os_release((char *)chunk + header, chunk->mapped_bytes - header);
    chunk->idle_bytes = 0;
    tam_pool_link_append(&supply->retired_chunks, &chunk->vacancy);
}

static size_t capacity_of(const struct tam_pool_chunk *chunk)
{
    return chunk->mapped_bytes - chunk->block_offset;
}

// Gives back what follows a private chunk's block.
static void drop_slack(struct tam_pool_supply *supply, struct tam_pool_chunk *chunk)
{
    chunk->held_bytes -= chunk->idle_bytes;
    chunk->idle_bytes = 0;
    size_t kept = tam_align_up(chunk->held_bytes, tam_os_page_size());
    tam_os_release((char *)chunk + chunk->block_offset + kept, capacity_of(chunk) - kept);
    struct tam_lock *lock = readers_lock(supply);
    if (tam_try_lock(lock)) {
        tam_pool_truncate(chunk, chunk->held_bytes);
        tam_unlock(lock);
    }
}

static void release(struct tam_pool_supply *supply, struct tam_pool_chunk *chunk)
{
    size_t idle_before = chunk->idle_bytes;
    tam_pool_link_remove(&chunk->idleness);
    if (chunk->block_offset && chunk->idle_bytes < chunk->held_bytes) {
        drop_slack(supply, chunk);
    } else if (chunk->block_offset) {
        retire(supply, chunk);
    } else if (!chunk->pages.taken) {
        tam_pool_link_remove(&chunk->pages.with_span);
        retire(supply, chunk);
    } else {
        // The kernel would fill the holes again.
        if (chunk->is_huge)
            tam_os_advise_huge_pages(chunk, TAM_POOL_CHUNK_BYTES, false);
        chunk->is_huge = false;
        tam_pool_chunk_release(chunk);
    }
    supply->idle_bytes -= idle_before - chunk->idle_bytes;
    supply->released_bytes += idle_before - chunk->idle_bytes;
}

// What is least likely to be used again goes first, and in each list what has been idle for
// longest.
static void release_down_to(struct tam_pool_supply *supply, size_t bytes)
{
    uint64_t now = tam_now_ns();
    if (now - supply->released_ns > LATELY_NS)
        supply->released_bytes = 0;
    supply->released_ns = now;
    struct tam_pool_link *lists[] = {&supply->slack_chunks, &supply->spare_chunks,
                                     &supply->idle_chunks};
    for (size_t i = 0; i < TAM_COUNT(lists); i++)
        while (supply->idle_bytes > bytes && lists[i]->next)
            release(supply, CHUNK_OF(lists[i]->next, idleness));
}

static void forget_kept(struct tam_pool_supply *supply)
{
    __atomic_fetch_sub(&all_kept_bytes, supply->kept_bytes, __ATOMIC_RELAXED);
    supply->kept_bytes = 0;
}

static void note_returned(struct tam_pool_supply *supply, size_t bytes)
{
    supply->taken_bytes -= bytes;
    size_t allowed = LEAST_KEPT_BYTES + supply->taken_bytes / 8;
    if (supply->is_for_malloc)
        allowed += LEAST_KEPT_BY_MALLOC + tam_min(supply->taken_bytes, MOST_KEPT_BYTES / 2);
    if (supply->idle_bytes <= allowed + supply->kept_bytes)
        return;
    // At the end of a phase that is too large to be kept, a part of it would save little.
    size_t freed = supply->idle_bytes + supply->released_bytes;
    if (freed > MOST_KEPT_BYTES + allowed && supply->taken_bytes < freed / 4)
        forget_kept(supply);
    release_down_to(supply, allowed / 2 + supply->kept_bytes);
}

static void learn_from_taking_back(struct tam_pool_supply *supply, size_t bytes)
{
    if (tam_now_ns() - supply->released_ns > LATELY_NS)
        supply->released_bytes = 0;
    bytes = tam_min(bytes, supply->released_bytes);
    supply->released_bytes -= bytes;
    size_t all = __atomic_load_n(&all_kept_bytes, __ATOMIC_RELAXED);
    bytes = tam_min(bytes, tam_saturating_sub(MOST_KEPT_BYTES, all));
    __atomic_fetch_add(&all_kept_bytes, bytes, __ATOMIC_RELAXED);
    supply->kept_bytes += bytes;
}

// Of the `bytes`, the `fresh` ones were not idle.
static void note_taken(struct tam_pool_supply *supply, const struct tam_pool_chunk *chunk,
                       size_t bytes, size_t fresh, bool are_cells)
{
    supply->taken_bytes += bytes;
    if (!fresh || !supply->is_for_malloc)
        return;
    tam_pool_density_note(&supply->density, fresh, are_cells, chunk->is_huge);
    if (supply->released_bytes)
        learn_from_taking_back(supply, fresh);
    size_t bearable = LEAST_KEPT_BYTES + supply->taken_bytes / 16;
    // Blocks of many sizes leave holes, which would only be given back to be touched again.
    bearable += tam_min(supply->kept_bytes, LEAST_CHURN_BYTES + supply->taken_bytes / 4);
    if (supply->taken_bytes + supply->idle_bytes > supply->peak_bytes &&
        supply->idle_bytes > bearable)
        release_down_to(supply,
                        tam_max(bearable - LEAST_KEPT_BYTES / 2,
                                tam_saturating_sub(supply->peak_bytes, supply->taken_bytes)));
    supply->peak_bytes = tam_max(supply->peak_bytes, supply->taken_bytes + supply->idle_bytes);
}

bool tam_pool_supply_trim(struct tam_pool_supply *supply)
{
    size_t idle_before = supply->idle_bytes;
    release_down_to(supply, 0);
    forget_kept(supply);
    supply->released_bytes = 0;
    return supply->idle_bytes < idle_before;
}

static bool wants_huge(struct tam_pool_supply *supply, size_t block_bytes)
{
    return supply->is_for_malloc && supply->taken_bytes + block_bytes >= LEAST_BYTES_FOR_HUGE &&
           tam_pool_density_wants_huge(&supply->density, block_bytes);
}

static bool add_chunk(struct tam_pool_supply *supply, size_t block_bytes)
{
    // On huge pages, the room that more blocks of this size would leave over costs memory too.
    size_t room = (size_t)(TAM_POOL_PAGES - TAM_POOL_HEADER_PAGES) * TAM_POOL_PAGE;
    bool fits_well = !block_bytes || room % block_bytes <= room / 16;
    struct tam_pool_chunk *chunk =
        tam_pool_map_shared(supply->arena, fits_well && wants_huge(supply, block_bytes));
    if (!chunk)
        return false;
    tam_pool_chunk_init(chunk);
    sort_by_room(supply, chunk);
    tam_pool_link_append(&supply->chunks_with_span, &chunk->pages.with_span);
    return true;
}

struct place {
    struct tam_pool_chunk *chunk;
    size_t page; // 0 for no place.
};

static struct tam_pool_grant take_pages(struct tam_pool_supply *supply, struct place place,
                                        size_t count, bool are_cells)
{
    size_t idle = tam_pool_chunk_take(place.chunk, place.page, count);
    supply->idle_bytes -= idle * TAM_POOL_PAGE;
    if (!place.chunk->idle_bytes)
        tam_pool_link_remove(&place.chunk->idleness);
    note_taken(supply, place.chunk, count * TAM_POOL_PAGE, (count - idle) * TAM_POOL_PAGE,
               are_cells);
    return (struct tam_pool_grant){tam_pool_page_address(place.chunk, place.page),
                                   idle ? count * TAM_POOL_PAGE : 0};
}

// Looks in the chunks that were given pages last. One that has only scraps is put first, to be the
// next that is given back.
static struct place find_idle(struct tam_pool_supply *supply, size_t count, size_t alignment)
{
    enum { MOST_TRIES = 4 };
    for (int try = 0; try < MOST_TRIES && supply->idle_chunks.previous; try++) {
        struct tam_pool_chunk *chunk = CHUNK_OF(supply->idle_chunks.previous, idleness);
        size_t page = chunk->idle_bytes >= count * TAM_POOL_PAGE
                          ? tam_pool_chunk_find_idle(chunk, count, alignment)
                          : 0;
        if (page)
            return (struct place){chunk, page};
        tam_pool_link_prepend(&supply->idle_chunks, &chunk->idleness);
    }
    return (struct place){0};
}

char *tam_pool_supply_span(struct tam_pool_supply *supply, bool is_in_demand)
{
    struct place place = find_idle(supply, TAM_POOL_SPAN_PAGES, TAM_POOL_SPAN_PAGES);
    is_in_demand &= !place.page;
    while (!place.page) {
        if (!supply->chunks_with_span.previous && !add_chunk(supply, 0))
            return NULL;
        place.chunk = CHUNK_OF(supply->chunks_with_span.previous, pages.with_span);
        place.page = tam_pool_chunk_find(place.chunk, TAM_POOL_SPAN_PAGES, TAM_POOL_SPAN_PAGES);
        if (!place.page) {
            tam_pool_link_remove(&place.chunk->pages.with_span);
            sort_by_room(supply, place.chunk);
        }
    }
    char *begin = take_pages(supply, place, TAM_POOL_SPAN_PAGES, true).begin;
    if (is_in_demand && !place.chunk->is_huge)
        tam_os_populate(begin, TAM_POOL_SPAN_BYTES);
    return begin;
}

// The chunk that has least room, of those that seem to have enough.
static struct tam_pool_chunk *tightest_chunk(struct tam_pool_supply *supply, size_t pages)
{
    size_t least = room_index(pages);
    for (uint64_t rooms = supply->rooms >> least << least; rooms; rooms &= rooms - 1) {
        size_t index = (size_t)__builtin_ctzll(rooms);
        struct tam_pool_link *last = supply->chunks_by_room[index].previous;
        if (!last)
            supply->rooms &= ~(UINT64_C(1) << index);
        else if (CHUNK_OF(last, vacancy)->pages.room >= pages)
            return CHUNK_OF(last, vacancy);
    }
    return NULL;
}

struct tam_pool_grant tam_pool_supply_pages(struct tam_pool_supply *supply, size_t count,
                                            size_t alignment_pages)
{
    for (;;) {
        struct tam_pool_chunk *chunk = tightest_chunk(supply, count + alignment_pages - 1);
        size_t page = chunk ? tam_pool_chunk_find(chunk, count, alignment_pages) : 0;
        if (page) {
            // A tight fit matters more than a few faults, until much is idle.
            bool seeks_idle = supply->idle_bytes > supply->taken_bytes / 4 &&
                              !tam_pool_chunk_is_idle(chunk, page, count);
            struct place idle =
                seeks_idle ? find_idle(supply, count, alignment_pages) : (struct place){0};
            return take_pages(supply, idle.page ? idle : (struct place){chunk, page}, count, false);
        }
        if (chunk)
            sort_by_room(supply, chunk);
        else if (!add_chunk(supply, count * TAM_POOL_PAGE))
            return (struct tam_pool_grant){0};
    }
}

bool tam_pool_supply_pages_at(struct tam_pool_supply *supply, struct tam_pool_chunk *chunk,
                              size_t page, size_t count)
{
    if (!tam_pool_chunk_is_free(chunk, page, count))
        return false;
    take_pages(supply, (struct place){chunk, page}, count, false);
    return true;
}

void tam_pool_supply_return_pages(struct tam_pool_supply *supply, const char *begin, size_t count)
{
    struct tam_pool_chunk *chunk = tam_pool_chunk_around(begin);
    if (tam_pool_chunk_give(chunk, tam_pool_page_of(begin), count) >= TAM_POOL_SPAN_PAGES)
        tam_pool_link_append(&supply->chunks_with_span, &chunk->pages.with_span);
    sort_by_room(supply, chunk);
    tam_pool_link_append(&supply->idle_chunks, &chunk->idleness);
    supply->idle_bytes += count * TAM_POOL_PAGE;
    note_returned(supply, count * TAM_POOL_PAGE);
}

// Makes `bytes` of a private chunk its block's, and whatever else it has held idle. The caller
// counts the block. Returns how many of the bytes were not held before.
static size_t hold(struct tam_pool_supply *supply, struct tam_pool_chunk *chunk, size_t bytes)
{
    size_t fresh = tam_saturating_sub(bytes, chunk->held_bytes);
    chunk->held_bytes += fresh;
    supply->idle_bytes += chunk->held_bytes - bytes - chunk->idle_bytes;
    chunk->idle_bytes = chunk->held_bytes - bytes;
    if (chunk->idle_bytes)
        tam_pool_link_append(bytes ? &supply->slack_chunks : &supply->spare_chunks,
                             &chunk->idleness);
    else
        tam_pool_link_remove(&chunk->idleness);
    return fresh;
}

// Pages that would have to be touched anew cost far more than ones that would lie idle.
static size_t misfit(const struct tam_pool_chunk *spare, size_t bytes)
{
    enum { COST_OF_FRESH = 4 };
    return spare->held_bytes >= bytes ? spare->held_bytes - bytes
                                      : COST_OF_FRESH * (bytes - spare->held_bytes);
}

static struct tam_pool_chunk *best_spare(struct tam_pool_supply *supply, size_t bytes)
{
    enum { MOST_COMPARED = 16 };
    struct tam_pool_chunk *best = NULL;
    struct tam_pool_link *link = supply->spare_chunks.previous;
    for (int i = 0; link && link != &supply->spare_chunks && i < MOST_COMPARED; i++) {
        struct tam_pool_chunk *chunk = CHUNK_OF(link, idleness);
        if (!best || misfit(chunk, bytes) < misfit(best, bytes))
            best = chunk;
        link = link->previous;
    }
    return best;
}

// For a private chunk whose mapping has grown by about so much.
static void reconsider_huge(struct tam_pool_supply *supply, struct tam_pool_chunk *chunk,
                            size_t bytes)
{
    bool is_huge = wants_huge(supply, bytes);
    if (is_huge != chunk->is_huge)
        tam_os_advise_huge_pages(chunk, chunk->mapped_bytes, is_huge);
    chunk->is_huge = is_huge;
}

struct tam_pool_grant tam_pool_supply_private(struct tam_pool_supply *supply, size_t bytes,
                                              size_t alignment)
{
    struct tam_pool_chunk *chunk = alignment <= TAM_POOL_PAGE ? best_spare(supply, bytes) : NULL;
    size_t stale = chunk ? tam_min(capacity_of(chunk), bytes) : 0;
    if (!chunk || !tam_pool_extend(chunk, bytes)) {
        stale = 0;
        chunk = tam_pool_map_private(supply->arena, bytes, alignment, wants_huge(supply, bytes));
    } else if (stale < bytes) {
        reconsider_huge(supply, chunk, bytes - stale);
    }
    if (!chunk)
        return (struct tam_pool_grant){0};
    note_taken(supply, chunk, bytes, hold(supply, chunk, bytes), false);
    return (struct tam_pool_grant){(char *)chunk + chunk->block_offset, stale};
}

// An eighth to spare makes growth by small steps cheap. Returns the block's address, or NULL.
static char *make_room(struct tam_pool_supply *supply, struct tam_pool_chunk *chunk, size_t bytes)
{
    if (bytes <= capacity_of(chunk) || tam_pool_extend(chunk, bytes + bytes / 8) ||
        tam_pool_extend(chunk, bytes))
        return (char *)chunk + chunk->block_offset;
    struct tam_lock *lock = readers_lock(supply);
    if (!tam_lock_within(lock, chunk->block_bytes / COPIED_BYTES_PER_NS))
        return NULL;
    hold(supply, chunk, chunk->held_bytes);
    struct tam_pool_chunk *moved = tam_pool_move(chunk, bytes);
    if (!moved)
        hold(supply, chunk, chunk->block_bytes);
    char *begin = moved ? tam_pool_keep_in_sight((char *)moved + moved->block_offset) : NULL;
    tam_unlock(lock);
    return begin;
}

char *tam_pool_supply_resize(struct tam_pool_supply *supply, struct tam_pool_chunk *chunk,
                             size_t bytes)
{
    size_t old_bytes = chunk->block_bytes;
    if (bytes <= old_bytes) {
        __atomic_store_n(&chunk->block_bytes, bytes, __ATOMIC_RELEASE);
        hold(supply, chunk, bytes);
        note_returned(supply, old_bytes - bytes);
        return (char *)chunk + chunk->block_offset;
    }
    size_t old_capacity = capacity_of(chunk);
    char *begin = make_room(supply, chunk, bytes);
    if (!begin)
        return NULL;
    chunk = tam_pool_chunk_before(begin);
    if (capacity_of(chunk) > old_capacity)
        reconsider_huge(supply, chunk, bytes - old_bytes);
    __atomic_store_n(&chunk->block_bytes, bytes, __ATOMIC_RELEASE);
    note_taken(supply, chunk, bytes - old_bytes, hold(supply, chunk, bytes), false);
    return begin;
}

void tam_pool_supply_return_private(struct tam_pool_supply *supply, struct tam_pool_chunk *chunk,
                                    size_t bytes)
{
    hold(supply, chunk, 0);
    if (!supply->is_for_malloc)
        release(supply, chunk);
    note_returned(supply, bytes);
}
