// libcord's ropes stay intact while a great many others are collected.
#include "../../support/batch.h"

// From libcord's own header, which this need not depend on.
typedef const char *CORD;
CORD CORD_cat(CORD left, CORD right);
CORD CORD_from_char_star(const char *text);
CORD CORD_substr(CORD cord, size_t start, size_t length);
CORD CORD_balance(CORD cord);
char *CORD_to_char_star(CORD cord);

enum { PIECES = 200000, DIGITS = 8 };

int main(void)
{
    CORD all = NULL;
    char piece[16];
    for (int i = 0; i < PIECES; i++) {
        snprintf(piece, sizeof piece, "%0*d", DIGITS, i);
        all = CORD_cat(all, CORD_from_char_star(piece));
    }
    all = CORD_balance(all);
    collect();
    for (int i = 0; i < PIECES; i++) {
        const char *found = CORD_to_char_star(CORD_substr(all, (size_t)i * DIGITS, 1000));
        snprintf(piece, sizeof piece, "%0*d", DIGITS, i);
        CHECK(strncmp(found, piece, DIGITS) == 0, "piece %d became %.8s", i, found);
    }
    CHECK(GC_get_heap_size() < GC_get_total_bytes() / 2, "the garbage was not collected");
}
