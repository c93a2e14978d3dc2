// A heap of objects whose type holds their descriptor.
#include "described_trees.h"

#include <gc/gc_gcj.h>
#include <gc/gc_typed.h>

static GC_word type[2]; // The second word is the descriptor.

static struct node *new_node(void)
{
    return GC_gcj_malloc(sizeof(struct node), type);
}

int main(void)
{
    GC_INIT();
    GC_init_gcj_malloc(0, NULL);
    type[1] = GC_make_descriptor(&(GC_word){2 | 4 | 8}, GC_WORD_LEN(struct node));
    return replace_trees();
}
