#include "roots/modules/range_set.h"

#include "gc/os/slab.h"

enum { LEFT, RIGHT };

static struct tam_slab nodes = {.size = sizeof(struct tam_range)};

// Scrambles the start, so that evenly spaced ranges still make a balanced tree.
static uint64_t priority(const struct tam_range *range)
{
    uint64_t bits = range->begin * UINT64_C(0x9e3779b97f4a7c15);
    return (bits ^ (bits >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
}

struct tam_range *tam_range_below(const struct tam_range_set *set, uintptr_t address)
{
    struct tam_range *below = NULL;
    for (struct tam_range *node = set->root; node; node = node->children[node->begin < address])
        if (node->begin < address)
            below = node;
    return below;
}

struct tam_range *tam_range_from(const struct tam_range_set *set, uintptr_t address)
{
    const struct tam_range *below = tam_range_below(set, address);
    return below ? below->next : set->first;
}

static struct tam_range **list_link(struct tam_range_set *set, uintptr_t begin)
{
    struct tam_range *below = tam_range_below(set, begin);
    return below ? &below->next : &set->first;
}

void tam_range_link(struct tam_range_set *set, struct tam_range *range)
{
    uintptr_t begin = range->begin;
    struct tam_range **link = list_link(set, begin);
    range->next = *link;
    *link = range;

    link = &set->root;
    while (*link && priority(*link) > priority(range))
        link = &(*link)->children[(*link)->begin < begin];
    struct tam_range *rest = *link;
    *link = range;

    // Splits the displaced subtree between the new node's two sides.
    struct tam_range **ends[] = {&range->children[LEFT], &range->children[RIGHT]};
    while (rest) {
        int side = rest->begin > begin;
        *ends[side] = rest;
        ends[side] = &rest->children[!side];
        rest = rest->children[!side];
    }
    *ends[LEFT] = NULL;
    *ends[RIGHT] = NULL;
}

void tam_range_unlink(struct tam_range_set *set, struct tam_range *range)
{
    *list_link(set, range->begin) = range->next;

    struct tam_range **link = &set->root;
    while (*link && *link != range)
        link = &(*link)->children[(*link)->begin < range->begin];

    // Merges the node's two sides in its place.
    struct tam_range *sides[] = {range->children[LEFT], range->children[RIGHT]};
    while (sides[LEFT] && sides[RIGHT]) {
        int side = priority(sides[RIGHT]) > priority(sides[LEFT]);
        *link = sides[side];
        link = &sides[side]->children[!side];
        sides[side] = *link;
    }
    *link = sides[LEFT] ? sides[LEFT] : sides[RIGHT];
}

bool tam_range_insert(struct tam_range_set *set, uintptr_t begin, uintptr_t end)
{
    struct tam_range *range = tam_range_from(set, begin);
    if (range && range->begin == begin) {
        range->end = tam_max(range->end, end);
        return true;
    }
    range = tam_slab_take(&nodes);
    if (!range)
        return false;
    *range = (struct tam_range){.begin = begin, .end = end};
    tam_range_link(set, range);
    return true;
}

struct tam_range *tam_range_erase(struct tam_range_set *set, struct tam_range *range)
{
    struct tam_range *next = range->next;
    tam_range_unlink(set, range);
    tam_slab_give(&nodes, range);
    return next;
}

void tam_range_clear(struct tam_range_set *set)
{
    while (set->first) {
        struct tam_range *range = set->first;
        set->first = range->next;
        tam_slab_give(&nodes, range);
    }
    set->root = NULL;
}
