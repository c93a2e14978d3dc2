// Inside a disclaim procedure a dead object is unmarked, unless the program has set its mark since.
// An interning table relies on that to tell a dead entry from one that a look-up has just revived.
#include "case.h"

#include <gc/gc_disclaim.h>
#include <gc/gc_mark.h>

enum { OBJECTS = 10000, IN_TABLE = 0x51 };

static size_t removed, revived;

static int leave_table(void *object)
{
    size_t *words = object;
    if (words[1] != IN_TABLE) // A free cell.
        return 0;
    if (GC_is_marked(object)) {
        revived++;
        return 1;
    }
    words[1] = 0;
    removed++;
    return 0;
}

OUTLINE void intern(int kind, size_t tag)
{
    for (int i = 0; i < OBJECTS; i++) {
        size_t *words = GC_generic_malloc(24, kind);
        CHECK(words, "GC_generic_malloc returned NULL");
        words[1] = tag;
    }
}

int main(void)
{
    GC_INIT();
    int kind = GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, 1, 1);
    GC_register_disclaim_proc(kind, leave_table, 0);
    intern(kind, IN_TABLE);
    for (int round = 0; round < 4; round++) {
        collect();
        intern(kind, 0); // A lazy sweeper asks only when it needs the cells.
    }
    CHECK(removed >= OBJECTS * 9 / 10,
          "%zu of %d dead entries left the table; %zu times one looked marked", removed, OBJECTS,
          revived);
    return pass();
}
