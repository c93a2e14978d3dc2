#include "gc/cycle/large_roots.h"

#include "gc/mark/dirty.h"
#include "gc/mark/work.h"
#include "gc/os/memory.h"
#include "gc/os/pinned.h"
#include "gc/os/slab.h"
#include "gc/os/system.h"
#include "gc/os/table.h"
#include "gc/os/write_tracking.h"
#include "roots/stacks/coroutine_memory.h"
#include "roots/stacks/mappings.h"
#include "roots/stacks/peek.h"

enum {
    PIECE_PAGES = 64,
    PIECE_BYTES = PIECE_PAGES * TAM_PAGE,
    PAGE_WORDS = TAM_PAGE / sizeof(tam_word),
    LEAST_ROOT_BYTES = 4 * PIECE_BYTES,
    FEW_PIECES = 8, // A pause scans them in under a millisecond, even if they are full of pointers.
    COPIED_PAGES = 8,
    LEAST_SPARSE_BYTES = 8 * TAM_PAGE, // Less is scanned in the time that asking the kernel takes.
    // A fault costs about as much as scanning four pages. So a piece with this many pages written
    // is cheaper to scan whole, and is left alone for some young collections.
    BUSY_PAGES = PIECE_PAGES / 4,
    RESTS = 8,
};

#define ALL_PAGES UINT64_MAX

// A piece is PUT_OFF only in the pause that has found it.
enum state { NEW, PUT_OFF, WATCHED, UNWATCHABLE };

// The key is its address, and the tag its state.
struct piece {
    struct tam_entry entry;
    uint64_t unscanned; // A bit for each page, if it is watched.
    uint64_t visit;     // The last that found it in a root.
    enum tam_reach reach;
    uint8_t rests;
    bool is_protected; // By the last protecting.
    uint64_t *digests; // Of each page, or NULL.
};

bool tam_large_roots_keep_digests;

static struct tam_table pieces = {.entry_bytes = sizeof(struct piece)};
static struct tam_slab digest_slab = {.size = PIECE_PAGES * sizeof(uint64_t)};

static uint64_t visit;
static bool visit_may_finish;
static bool visit_may_put_off;
static bool visit_has_put_off;
static size_t pieces_before_visit;
static bool unchecked; // Pages have been protected since the last look for pinned ones.
static bool protects_thriftily;
// Indexes into the table, which changes only in a pause.
static size_t next_to_protect = SIZE_MAX;
static size_t next_to_scan;

static struct piece *piece_at(uintptr_t address)
{
    return tam_table_find(&pieces, tam_align_down(address, PIECE_BYTES));
}

static const tam_word *page_of(const struct piece *piece, size_t page)
{
    return (const tam_word *)piece->entry.key + page * PAGE_WORDS;
}

static uint64_t pages_from(size_t first, size_t count)
{
    return ALL_PAGES >> (PIECE_PAGES - count) << first;
}

// Finds the first run of unscanned pages, and returns its length.
static size_t first_run(const struct piece *piece, size_t *first)
{
    *first = (size_t)__builtin_ctzll(piece->unscanned);
    uint64_t others = ~(piece->unscanned >> *first);
    return others ? (size_t)__builtin_ctzll(others) : PIECE_PAGES;
}

static uint64_t digest_of(const tam_word *page)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < PAGE_WORDS; i++)
        digest = tam_digest_word(digest, page[i]);
    return digest;
}

// `words` are these pages, or a copy of them.
static void note_scanned(struct piece *piece, size_t first, size_t count, const tam_word *words)
{
    piece->unscanned &= ~pages_from(first, count);
    if (tam_large_roots_keep_digests && !piece->digests)
        piece->digests = tam_slab_take(&digest_slab);
    for (size_t i = 0; piece->digests && i < count; i++)
        piece->digests[first + i] = digest_of(words + i * PAGE_WORDS);
}

bool tam_large_root_is_unchanged_at(const void *address)
{
    const struct piece *piece = piece_at((uintptr_t)address);
    size_t page = (uintptr_t)address % PIECE_BYTES / TAM_PAGE;
    return piece && piece->entry.tag == WATCHED && piece->digests &&
           piece->digests[page] == digest_of(page_of(piece, page));
}

void tam_large_roots_forget_scans(void)
{
    TAM_FOR_EACH_ENTRY (struct piece, piece, &pieces, false)
        piece->unscanned = ALL_PAGES;
}

size_t tam_large_roots_watched_bytes(void)
{
    size_t bytes = 0;
    TAM_FOR_EACH_ENTRY (struct piece, piece, &pieces, false)
        bytes += piece->entry.tag == UNWATCHABLE ? 0 : PIECE_BYTES;
    return bytes;
}

static void stop_watching(void)
{
    TAM_FOR_EACH_ENTRY (struct piece, piece, &pieces, false)
        piece->entry.tag = NEW;
    next_to_protect = SIZE_MAX;
}

static void note_written(const char *begin, const char *end, void *count)
{
    for (uintptr_t at = (uintptr_t)begin, next; at < (uintptr_t)end; at = next) {
        next = tam_min(tam_align_up(at + 1, PIECE_BYTES), (uintptr_t)end);
        piece_at(at)->unscanned |= pages_from(at % PIECE_BYTES / TAM_PAGE, (next - at) / TAM_PAGE);
    }
    *(size_t *)count += (size_t)(end - begin) / TAM_PAGE;
}

// The pieces are watched. Asking fails if they have been mapped anew or the tracking was closed.
// Returns how many pages had been written.
static size_t collect_written(uintptr_t begin, uintptr_t end, bool protects)
{
    size_t count = 0;
    if (begin < end && !tam_tracking_visit_written_sparsely((char *)begin, (char *)end, protects,
                                                            note_written, &count))
        for (; begin < end; begin += PIECE_BYTES)
            piece_at(begin)->entry.tag = NEW;
    return count;
}

// Protecting a page uses up the record of its writes, so no page may have two watchers.
static bool has_other_watcher(char *begin, char *end)
{
    for (const struct tam_stack_block *block = tam_stack_blocks; block; block = block->next)
        if (block->begin < end && begin < block->begin + block->capacity * block->stride)
            return true;
    return (uintptr_t)begin < tam_space.base + tam_space.capacity &&
           tam_space.base < (uintptr_t)end;
}

// The whole mapping is registered, since mremap fails on one that has been split.
static void start_watching(struct piece *piece)
{
    char *begin = (char *)piece->entry.key;
    char *end = begin + PIECE_BYTES;
    struct tam_mapping mapping;
    bool watches = !has_other_watcher(begin, end) && tam_mapping_above(begin, &mapping) &&
                   mapping.begin <= begin && end <= mapping.end && !mapping.inode &&
                   !mapping.shared &&
                   tam_tracking_register(mapping.begin, (size_t)(mapping.end - mapping.begin));
    piece->entry.tag = watches ? WATCHED : UNWATCHABLE;
    piece->unscanned = ALL_PAGES;
    piece->is_protected = false;
}

static void protect(struct piece *piece)
{
    if (piece->entry.tag == NEW)
        start_watching(piece);
    if (piece->entry.tag != WATCHED)
        return;
    if (piece->rests && protects_thriftily) {
        piece->rests--;
        piece->is_protected = false;
        return;
    }
    unchecked = true;
    size_t written = collect_written(piece->entry.key, piece->entry.key + PIECE_BYTES, true);
    piece->rests = piece->is_protected && written >= BUSY_PAGES ? RESTS : 0;
    piece->is_protected = true;
}

void tam_large_roots_begin_protecting(bool thrifty)
{
    protects_thriftily = thrifty;
    next_to_protect = tam_table_count(&pieces) >= FEW_PIECES ? 0 : SIZE_MAX;
}

bool tam_large_roots_protect(uint64_t deadline_ns)
{
    if (next_to_protect < pieces.length && !tam_tracking_intact())
        stop_watching();
    while (next_to_protect < pieces.length) {
        protect(tam_table_at(&pieces, next_to_protect++));
        if (tam_now_ns() >= deadline_ns)
            break;
    }
    tam_mappings_forget();
    return next_to_protect >= pieces.length;
}

// The kernel writes these without a fault, so their protection means nothing.
static void unprotect_pinned(const char *begin, const char *end, void *unused)
{
    (void)unused;
    for (uintptr_t at = tam_align_down((uintptr_t)begin, PIECE_BYTES); at < (uintptr_t)end;
         at += PIECE_BYTES) {
        struct piece *piece = piece_at(at);
        if (piece && piece->entry.tag == WATCHED &&
            !tam_tracking_unprotect((void *)at, PIECE_BYTES))
            piece->entry.tag = NEW;
    }
}

void tam_large_roots_begin_visit(bool may_finish, bool may_put_off)
{
    visit++;
    visit_may_finish = may_finish;
    visit_may_put_off = may_put_off;
    visit_has_put_off = false;
    pieces_before_visit = pieces.length;
    if (pieces.length &&
        (!tam_tracking_intact() || (unchecked && !tam_os_visit_pinned(unprotect_pinned, NULL))))
        stop_watching();
    unchecked = false;
    next_to_protect = SIZE_MAX;
    next_to_scan = 0;
}

// NULL if memory is exhausted.
static struct piece *add_piece(uintptr_t address)
{
    struct piece *piece = tam_table_add(&pieces, address);
    if (!piece)
        return NULL;
    *piece = (struct piece){.entry = piece->entry};
    if (visit_may_put_off && pieces.length > pieces_before_visit + FEW_PIECES &&
        tam_dirty_available() && tam_tracking == TAM_TRACKING_KERNEL) {
        piece->entry.tag = PUT_OFF;
        visit_has_put_off = true;
    }
    return piece;
}

// Enters the pieces, and asks about each run of watched ones in one call.
static void visit_pieces(uintptr_t begin, uintptr_t end)
{
    for (uintptr_t at = begin; at < end; at += PIECE_BYTES) {
        struct piece *piece = piece_at(at);
        if (piece || (piece = add_piece(at)))
            piece->visit = visit;
        if (visit_may_finish && (!piece || piece->entry.tag != WATCHED)) {
            collect_written(begin, at, false);
            begin = at + PIECE_BYTES;
        }
    }
    if (visit_may_finish)
        collect_written(begin, end, false);
}

// Reading a page that has never been touched costs a fault, and makes it count as touched.
static void mark_between(uintptr_t begin, uintptr_t end, enum tam_reach reach, bool is_anonymous)
{
    bool skips = is_anonymous && end - begin >= LEAST_SPARSE_BYTES;
    for (char *at = (char *)begin, *run_end; at < (char *)end; at = run_end) {
        run_end = skips ? tam_next_touched_pages(&at, (char *)end) : (char *)end;
        tam_mark_span(tam_leader, tam_span_between(at, run_end, reach));
    }
}

void tam_large_roots_mark(struct tam_span root, bool is_anonymous)
{
    uintptr_t done = (uintptr_t)root.begin;
    uintptr_t end = tam_align_down((uintptr_t)root.end, PIECE_BYTES);
    uintptr_t at =
        (uintptr_t)root.end - done < LEAST_ROOT_BYTES ? end : tam_align_up(done, PIECE_BYTES);
    for (visit_pieces(at, end); at < end; at += PIECE_BYTES) {
        struct piece *piece = piece_at(at);
        if (!piece || piece->entry.tag == NEW || piece->entry.tag == UNWATCHABLE)
            continue;
        mark_between(done, at, root.reach, is_anonymous);
        done = at + PIECE_BYTES;
        while (visit_may_finish && piece->unscanned) {
            size_t first;
            size_t count = first_run(piece, &first);
            mark_between(at + first * TAM_PAGE, at + (first + count) * TAM_PAGE, root.reach, true);
            note_scanned(piece, first, count, page_of(piece, first));
        }
        piece->reach = root.reach;
    }
    mark_between(done, (uintptr_t)root.end, root.reach, is_anonymous);
}

// Returns whether it is still part of a root.
static bool end_visit_of(void *entry)
{
    struct piece *piece = entry;
    if (piece->entry.tag == PUT_OFF)
        piece->entry.tag = NEW;
    if (piece->visit != visit && piece->digests)
        tam_slab_give(&digest_slab, piece->digests);
    return piece->visit == visit;
}

bool tam_large_roots_end_visit(void)
{
    pieces.settled = 0;
    tam_table_retain(&pieces, end_visit_of);
    return visit_has_put_off;
}

// A page that is touched later counts as written.
static void pass_over_untouched(struct piece *piece)
{
    char *begin = (char *)piece->entry.key;
    piece->unscanned = 0;
    for (char *at = begin, *run_end; at < begin + PIECE_BYTES; at = run_end) {
        run_end = tam_next_touched_pages(&at, begin + PIECE_BYTES);
        if (at < run_end)
            piece->unscanned |=
                pages_from((size_t)(at - begin) / TAM_PAGE, (size_t)(run_end - at) / TAM_PAGE);
    }
}

// Through a copy, as the memory may be gone. Returns false if there is no more to do in this piece.
static bool scan_some_pages(struct piece *piece)
{
    if (piece->entry.tag == WATCHED && piece->unscanned == ALL_PAGES)
        pass_over_untouched(piece);
    if (piece->entry.tag != WATCHED || !piece->unscanned)
        return false;
    tam_word copy[COPIED_PAGES * PAGE_WORDS];
    size_t first;
    size_t count = tam_min(first_run(piece, &first), COPIED_PAGES);
    if (!tam_peek(copy, page_of(piece, first), count * TAM_PAGE))
        return false;
    tam_mark_words_now(tam_leader, copy, copy + count * PAGE_WORDS, piece->reach);
    note_scanned(piece, first, count, copy);
    return true;
}

bool tam_large_roots_scan_ahead(uint64_t deadline_ns)
{
    if (next_to_scan >= pieces.length)
        return true;
    tam_peek_begin_series();
    while (next_to_scan < pieces.length) {
        if (!scan_some_pages(tam_table_at(&pieces, next_to_scan)))
            next_to_scan++;
        else if (tam_now_ns() >= deadline_ns)
            break;
    }
    tam_peek_end_series();
    tam_mappings_forget();
    return false;
}
