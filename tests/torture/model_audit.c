// Compares a world with its shadow.
#include "model.h"

uintptr_t pattern(const struct node *node, size_t word)
{
    return (node->stamp + word * 0x10001) | UINT64_C(1) << 63;
}

void check_node(const struct node *node)
{
    REQUIRE(GC_base(node->object) == node->object, "the live object %p was freed",
            (void *)node->object);
    REQUIRE(!__atomic_load_n(&node->finalized, __ATOMIC_ACQUIRE), "a live object was finalized");
    REQUIRE(!node->has_link || node->link, "the link to a live object was cleared");
    REQUIRE(node->form == EPHEMERON || node->object[0] == node->stamp,
            "the live object %p was overwritten", (void *)node->object);
}

static void check_pointer(const struct world *world, const void *pointer, struct reference shadow)
{
    const char *object = (const char *)world->nodes[shadow.node].object;
    REQUIRE(shadow.node ? pointer == object + shadow.offset : !pointer, "a pointer was changed");
}

static void reach(struct world *world, uint32_t first)
{
    static _Thread_local uint32_t stack[NODES];
    size_t depth = 0;
    if (!first || world->nodes[first].reached)
        return;
    world->nodes[first].reached = true;
    for (stack[depth++] = first; depth > 0;) {
        const struct node *node = &world->nodes[stack[--depth]];
        check_node(node);
        if (node->form == EPHEMERON)
            continue;
        for (size_t word = 1 + EDGES; word < node->words; word++)
            REQUIRE(node->object[word] == pattern(node, word), "word %zu of %p was changed", word,
                    (void *)node->object);
        for (size_t i = 0; i < EDGES; i++) {
            uint32_t target = node->edges[i].node;
            check_pointer(world, (void *)node->object[1 + i], node->edges[i]);
            if (target && !world->nodes[target].reached) {
                world->nodes[target].reached = true;
                stack[depth++] = target;
            }
        }
    }
}

static void reach_ephemeron_values(struct world *world)
{
    for (bool progress = true; progress;) {
        progress = false;
        for (const struct node *node = world->nodes; node < world->nodes + NODES; node++) {
            if (node->form != EPHEMERON || !node->reached ||
                !world->nodes[node->edges[0].node].reached)
                continue;
            check_pointer(world, tamis_ephemeron_key((void *)node->object), node->edges[0]);
            check_pointer(world, tamis_ephemeron_value((void *)node->object), node->edges[1]);
            progress |= node->edges[1].node && !world->nodes[node->edges[1].node].reached;
            reach(world, node->edges[1].node);
        }
    }
}

static void forget_edges(struct world *world, struct node *node)
{
    for (size_t i = 0; i < EDGES; i++) {
        world->nodes[node->edges[i].node].references--;
        node->edges[i] = (struct reference){0};
    }
}

void retire(struct world *world, struct node *node)
{
    forget_edges(world, node);
    node->form = DYING;
    world->watched_deaths += node->has_link || node->has_finalizer;
}

static bool is_gone(const struct node *node)
{
    return (!node->has_link || !__atomic_load_n(&node->link, __ATOMIC_RELAXED)) &&
           (!node->has_finalizer || __atomic_load_n(&node->finalized, __ATOMIC_ACQUIRE));
}

void audit(struct world *world)
{
    struct node *end = world->nodes + NODES;
    for (enum home home = 0; home < HOMES; home++) {
        for (size_t i = 0; i < slots_in(home); i++) {
            check_pointer(world, world->homes[home][i], world->roots[home][i]);
            reach(world, world->roots[home][i].node);
        }
    }
    for (struct node *node = world->nodes; node < end; node++)
        if (node->pinned)
            reach(world, (uint32_t)(node - world->nodes));
    reach_ephemeron_values(world);

    for (struct node *node = world->nodes + 1; node < end; node++) {
        if (node->form == EPHEMERON && !world->nodes[node->edges[0].node].reached)
            forget_edges(world, node);
        if (!node->reached && node->form != UNUSED && node->form != DYING)
            retire(world, node);
    }
    world->unused_count = 0;
    for (struct node *node = end - 1; node > world->nodes; node--) {
        if (node->pinned && roll(world, 2)) {
            node->pinned = false;
            unsigned scanned = node->form == POINTER_FREE ? 0 : TAMIS_SCANNED;
            REQUIRE(tamis_set_attributes(node->object, scanned | TAMIS_COLLECTABLE) == 0,
                    "refused");
        }
        node->reached = false;
        if (node->form == DYING && is_gone(node))
            *node = (struct node){0};
        if (node->form == UNUSED)
            world->unused[world->unused_count++] = (uint32_t)(node - world->nodes);
    }
}

size_t count_dying(const struct world *world)
{
    size_t count = 0;
    for (const struct node *node = world->nodes; node < world->nodes + NODES; node++)
        count += node->form == DYING && !is_gone(node);
    return count;
}
