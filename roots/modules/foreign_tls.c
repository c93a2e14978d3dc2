#include "roots/modules/foreign_tls.h"

#include "gc/heap/extent.h"
#include "gc/heap/pool.h"
#include "roots/modules/foreign_controls.h"
#include "roots/modules/segments.h"
#include "roots/stacks/peek.h"

enum {
    // compiler-rt's smallest table. It may start with the rounds of destructors to be skipped.
    SHORTEST_TABLE = 14,
    MOST_SKIPPED_ROUNDS = 4,
    // No page is smaller, so an aligned piece is either all readable or not at all.
    PIECE_BYTES = 4096,
    REMEMBERED_TABLES = 8,
    LOWEST_ADDRESS = 1 << 16,
    ADDRESS_BITS = 56,
    // In glibc's malloc, a block follows a header that ends with its size and three flags.
    BLOCK_HEADER_BYTES = 16,
    BLOCK_FLAGS = 7,
    BLOCK_IS_MAPPED = 2,
    SMALLEST_BLOCK = 32,
    // For a variable that neither malloc nor any module knows the size of, such as a JIT's.
    ASSUMED_BYTES = 4096,
};

// A copy of the piece of memory that was last read. A thread's values mostly lie side by side.
struct piece {
    uintptr_t address; // 0 if there is none.
    tam_word words[PIECE_BYTES / sizeof(tam_word)];
};

struct search {
    const struct tam_visit *visit;
    const struct tam_thread *thread;
    struct piece *table_piece;
    struct piece *value_piece;
    uintptr_t tables[REMEMBERED_TABLES]; // The latest to have been reported.
    size_t table_count;
    bool has_candidate; // Some key's value could be, or have been, a table.
    bool failed;
};

static bool read_word(struct piece *piece, uintptr_t address, uintptr_t *word)
{
    uintptr_t start = tam_align_down(address, PIECE_BYTES);
    if (start != piece->address)
        piece->address = tam_peek(piece->words, (const void *)start, PIECE_BYTES) ? start : 0;
    if (piece->address)
        *word = piece->words[(address - start) / sizeof(tam_word)];
    return piece->address != 0;
}

// Whether the word could point to a module's data, or to memory from a malloc that is no root.
static bool is_plain_address(const struct tam_thread *thread, uintptr_t word)
{
    const char *address = (const char *)word;
    char *begin;
    char *end;
    return word % sizeof(tam_word) == 0 && word >= LOWEST_ADDRESS && word >> ADDRESS_BITS == 0 &&
           address != (const char *)thread &&
           !(address >= thread->own_stack.low && address < thread->own_stack.high) &&
           !tam_heap_extent(address, &begin, &end) && !tam_pool_extent(address, &begin, &end);
}

// The end of a block from glibc's malloc, or 0 if it is not one. malloc_usable_size would say the
// same, but may take a lock, and crashes if it is given anything else.
static uintptr_t end_by_header(struct search *search, uintptr_t block)
{
    uintptr_t header;
    if (!tam_foreign_uses_glibc_malloc() ||
        !read_word(search->value_piece, block - sizeof header, &header))
        return 0;
    size_t bytes = header & ~(uintptr_t)BLOCK_FLAGS;
    if (bytes < SMALLEST_BLOCK || bytes % BLOCK_HEADER_BYTES != 0 || bytes > 4 * TAM_GIB)
        return 0;
    // Except in a mapping of its own, a block also has the first word of the next one's header.
    return block + bytes - (header & BLOCK_IS_MAPPED ? BLOCK_HEADER_BYTES : sizeof header);
}

static void report_range(const struct search *search, uintptr_t begin, uintptr_t end)
{
    const struct piece *piece = search->value_piece;
    if (!piece->address || begin < piece->address || end > piece->address + PIECE_BYTES) {
        tam_report_readable(search->visit, TAM_ROOT_TLS, (const void *)begin, (const void *)end);
        return;
    }
    // Most variables hold small numbers, and looking costs less than a report.
    const tam_word *words = &piece->words[(begin - piece->address) / sizeof *words];
    uintptr_t bits = 0;
    for (size_t i = 0; i < (end - begin) / sizeof *words; i++)
        bits |= words[i];
    if (bits >= LOWEST_ADDRESS)
        tam_report_copied(search->visit, TAM_ROOT_TLS, words, end - begin, (const void *)begin);
}

// False if this is no variable's value.
static bool report_value(struct search *search, uintptr_t value, size_t number, size_t count)
{
    uintptr_t block;
    if (!is_plain_address(search->thread, value) ||
        !read_word(search->value_piece, value - sizeof block, &block) ||
        !tam_foreign_block_fits(block, value))
        return false;

    uintptr_t end = end_by_header(search, block);
    if (end <= value) {
        size_t bytes = 0;
        search->failed |= !tam_foreign_size_of(number, count, &bytes);
        end = value + (bytes ? bytes : ASSUMED_BYTES);
    }
    report_range(search, value, end);
    return true;
}

// Stops at the first entry that is no value: a table that has just grown ends in garbage. Returns
// whether there was any.
static bool report_values(struct search *search, uintptr_t count_address, size_t count)
{
    bool any = false;
    uintptr_t value;
    for (size_t number = 1; number <= count; number++) {
        if (!read_word(search->table_piece, count_address + number * sizeof value, &value) ||
            (value && !report_value(search, value, number, count)))
            break;
        any |= value != 0;
    }
    return any;
}

static void report_table(struct search *search, uintptr_t table)
{
    for (size_t i = 0; i < REMEMBERED_TABLES; i++)
        if (search->tables[i] == table)
            return;
    uintptr_t at = table;
    uintptr_t count = 0;
    if (read_word(search->table_piece, at, &count) && count <= MOST_SKIPPED_ROUNDS)
        read_word(search->table_piece, at += sizeof count, &count);
    if (count >= SHORTEST_TABLE && count <= TAM_MOST_FOREIGN_VARIABLES &&
        report_values(search, at, count))
        search->tables[search->table_count++ % REMEMBERED_TABLES] = table;
}

static void search_key(long key, uintptr_t value, void *context)
{
    (void)key;
    struct search *search = context;
    if (!is_plain_address(search->thread, value))
        return;
    search->has_candidate = true;
    report_table(search, value);
}

// The runtime grows a table with realloc and stores it in the key afterwards. In between, only the
// thread's registers and newest frames know where it is, and they hold the control object too.
static void report_growing_table(struct search *search)
{
    tam_word words[TAM_NEARBY_WORDS];
    size_t count = tam_thread_read_nearby(search->thread, words);
    bool may_be_growing = false;
    for (size_t i = 0; i < count && !may_be_growing; i++)
        may_be_growing = is_plain_address(search->thread, words[i]) &&
                         tam_foreign_number_at(words[i]) > SHORTEST_TABLE;
    for (size_t i = 0; i < count && may_be_growing; i++) {
        if (!is_plain_address(search->thread, words[i]) ||
            tam_modules_data_contains((const void *)words[i], sizeof *words))
            continue;
        report_table(search, words[i]);
        report_table(search, words[i] + BLOCK_HEADER_BYTES);
    }
}

bool tam_foreign_tls_report(const struct tam_visit *visit, struct tam_thread *thread)
{
    bool is_parked = tam_thread_mode(thread) == TAM_PARKED;
    if (is_parked && thread->lacks_foreign_tls)
        return true;
    struct piece pieces[2];
    pieces[0].address = pieces[1].address = 0;
    struct search search = {
        .visit = visit, .thread = thread, .table_piece = &pieces[0], .value_piece = &pieces[1]};
    tam_thread_visit_keys(thread, search_key, &search);
    if (search.has_candidate)
        report_growing_table(&search);
    thread->lacks_foreign_tls = is_parked && search.table_count == 0;
    return !search.failed;
}
