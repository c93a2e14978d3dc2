// A heap of objects that a mark procedure scans, in a program with one thread.
#include "described_trees.h"

#include <gc/gc_mark.h>

static int kind;

static struct node *new_node(void)
{
    return GC_generic_malloc(sizeof(struct node), kind);
}

static struct GC_ms_entry *mark_node(GC_word *object, struct GC_ms_entry *top,
                                     struct GC_ms_entry *limit, GC_word environment)
{
    (void)environment;
    struct node *node = (struct node *)object;
    top = GC_MARK_AND_PUSH(node->left, top, limit, (void **)&node->left);
    top = GC_MARK_AND_PUSH(node->right, top, limit, (void **)&node->right);
    return GC_MARK_AND_PUSH(node->name, top, limit, (void **)&node->name);
}

int main(void)
{
    GC_INIT();
    kind = (int)GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark_node), 0), 0, 1);
    return replace_trees();
}
