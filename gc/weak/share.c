#include "gc/weak/share.h"

#include "gc/mark/work.h"

enum {
    PIECE_ENTRIES = 2048,
    LEAST_SHARED_PIECES = 8, // Fewer are done before a helper wakes.
};

static struct {
    const struct tam_table *table;
    void (*visit)(void *entry);
} pass;

static void visit_piece(size_t piece)
{
    size_t first = pass.table->settled + piece * PIECE_ENTRIES;
    for (size_t i = first; i < tam_min(first + PIECE_ENTRIES, pass.table->length); i++) {
        struct tam_entry *entry = tam_table_at(pass.table, i);
        if (entry->key)
            pass.visit(entry);
    }
}

void tam_weak_share_pass(const struct tam_table *table, void (*visit)(void *entry))
{
    pass = (__typeof__(pass)){table, visit};
    size_t pieces = tam_align_up(table->length - table->settled, PIECE_ENTRIES) / PIECE_ENTRIES;
    if (pieces >= LEAST_SHARED_PIECES) {
        tam_work_do_chore(visit_piece, pieces);
        return;
    }
    for (size_t piece = 0; piece < pieces; piece++)
        visit_piece(piece);
}
