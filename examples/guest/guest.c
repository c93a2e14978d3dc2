// A library that keeps its data in the collected heap, for a host that knows nothing of that.
// It offers sets of numbers, as trees that are never changed: adding to one copies a path.
#include <tamis.h>

#include <stdlib.h>

struct tree {
    long number;
    const struct tree *sides[2];
};

// What the host holds. Its memory is no root, so the handle is an uncollectable object.
struct set {
    const struct tree *root;
};

// A host's thread is stopped and scanned only between these two.
static void enter(void)
{
    tamis_thread_opt_in();
}

static void leave(void)
{
    tamis_thread_opt_out();
}

__attribute__((constructor)) static void start(void)
{
    tamis_scan_known_threads_only();
    GC_INIT();
    leave();
}

static const struct tree *with(const struct tree *tree, long number)
{
    if (tree && tree->number == number)
        return tree;
    struct tree *copy = GC_NEW(struct tree);
    if (!copy)
        abort();
    *copy = tree ? *tree : (struct tree){.number = number};
    if (tree)
        copy->sides[number > tree->number] = with(tree->sides[number > tree->number], number);
    return copy;
}

static long sum(const struct tree *tree)
{
    return tree ? tree->number + sum(tree->sides[0]) + sum(tree->sides[1]) : 0;
}

// NULL if memory is exhausted.
struct set *set_new(void)
{
    enter();
    struct set *set = GC_MALLOC_UNCOLLECTABLE(sizeof *set);
    leave();
    return set;
}

void set_add(struct set *set, const long *numbers, size_t count)
{
    enter();
    for (size_t i = 0; i < count; i++)
        set->root = with(set->root, numbers[i]);
    leave();
}

long set_sum(const struct set *set)
{
    enter();
    long total = sum(set->root);
    leave();
    return total;
}

void set_free(struct set *set)
{
    enter();
    GC_FREE(set);
    leave();
}
