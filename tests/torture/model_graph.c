// The random changes to a world's graph. Each reaches its objects by a walk from a root.
#include "model.h"

#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

#include <string.h>

struct place {
    void **pointer;
    struct reference *shadow;
};

struct testament {
    struct node *node;
    uintptr_t stamp;
};

static GC_descr layout;
static int kind_with_procedure;

static struct GC_ms_entry *mark_edges(GC_word *object, struct GC_ms_entry *top,
                                      struct GC_ms_entry *limit, GC_word environment)
{
    (void)environment;
    for (size_t i = 1; i <= EDGES; i++)
        top = GC_MARK_AND_PUSH((void *)object[i], top, limit, (void **)&object[i]);
    return top;
}

void graph_init(void)
{
    layout = GC_make_descriptor(&(GC_word){((1 << EDGES) - 1) << 1}, 1 + EDGES);
    kind_with_procedure =
        (int)GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark_edges), 0), 0, 1);
}

static struct node *node_at(struct world *world, struct place place)
{
    return &world->nodes[place.shadow->node];
}

static struct place random_place(struct world *world)
{
    enum home home = roll(world, 2) ? IN_TABLE : roll(world, HOMES);
    size_t index = roll(world, slots_in(home));
    struct place place = {&world->homes[home][index], &world->roots[home][index]};
    for (struct node *node; (node = node_at(world, place))->form != UNUSED;) {
        check_node(node);
        if (node->form == POINTER_FREE || node->form == EPHEMERON || roll(world, 8) == 0)
            break;
        index = roll(world, EDGES);
        struct place next = {(void **)&node->object[1 + index], &node->edges[index]};
        if (!next.shadow->node && roll(world, 2))
            break;
        place = next;
    }
    return place;
}

// The pointer may be to the start, the inside or just past the end.
static void store(struct world *world, struct place place, const struct node *node, void *object)
{
    size_t bytes = node->words * sizeof(uintptr_t);
    struct reference reference = {(uint32_t)(node - world->nodes),
                                  roll(world, 4) ? 0 : (uint32_t)roll(world, bytes + 1)};
    node_at(world, place)->references--;
    world->nodes[reference.node].references++;
    *place.shadow = reference;
    void *pointer = object ? (char *)object + reference.offset : NULL;
    if (roll(world, 64)) {
        GC_ptr_store_and_dirty((void *)place.pointer, pointer);
        return;
    }
    REQUIRE(write(world->pipe[1], &pointer, sizeof pointer) == sizeof pointer &&
                read(world->pipe[0], (void *)place.pointer, sizeof pointer) == sizeof pointer,
            "a system call could not store a pointer");
    GC_end_stubborn_change((void *)place.pointer);
    GC_reachable_here(pointer);
}

void drop_roots(struct world *world, enum home home, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++)
        store(world, (struct place){&world->homes[home][i], &world->roots[home][i]}, world->nodes,
              NULL);
}

static size_t random_words(struct world *world)
{
    size_t most = roll(world, 8) ? 12 : roll(world, 8) ? 150 : roll(world, 8) ? 1500 : 12000;
    return 1 + EDGES + roll(world, most);
}

static void *allocate_plain(struct world *world, size_t bytes)
{
    switch (roll(world, 16)) {
    case 0:
        return GC_memalign((size_t)32 << roll(world, 9), bytes);
    case 1: {
        void *first = GC_malloc_many(bytes);
        GC_NEXT(first) = NULL;
        return first;
    }
    case 2:
        return tamis_resize(NULL, 0, bytes, TAMIS_SCANNED | TAMIS_COLLECTABLE);
    case 3:
        return tamis_malloc_inline(tamis_my_allocator(), bytes);
    default:
        return GC_malloc(bytes);
    }
}

static struct node *new_node(struct world *world, enum form form, void *object, size_t words)
{
    REQUIRE(object, "an allocation failed");
    struct node *node = &world->nodes[world->unused[--world->unused_count]];
    uintptr_t stamp = (world->operations * WORLDS + world->number) | UINT64_C(1) << 62;
    *node = (struct node){.form = form, .object = object, .words = words, .stamp = stamp};
    return node;
}

static void fill_from(struct node *node, size_t word)
{
    for (; word < node->words; word++)
        node->object[word] = pattern(node, word);
}

static void add_object(struct world *world, struct place place, size_t words)
{
    enum form form = roll(world, 2) ? PLAIN : PLAIN + roll(world, BY_PROCEDURE - PLAIN + 1);
    size_t bytes = words * sizeof(uintptr_t);
    uintptr_t *object = form == PLAIN          ? allocate_plain(world, bytes)
                        : form == POINTER_FREE ? GC_malloc_atomic(bytes)
                        : form == TYPED        ? GC_malloc_explicitly_typed(bytes, layout)
                                               : GC_generic_malloc(bytes, kind_with_procedure);
    struct node *node = new_node(world, form, object, words);
    for (size_t word = 0; form != POINTER_FREE && word < words; word++)
        REQUIRE(object[word] == 0, "word %zu of the new object %p is not zero", word,
                (void *)object);
    memset(object, 0, (1 + EDGES) * sizeof *object);
    object[0] = node->stamp;
    fill_from(node, 1 + EDGES);
    // Mostly it is inserted, so that chains grow long.
    struct node *old = node_at(world, place);
    if (form != POINTER_FREE && roll(world, 4))
        store(world, (struct place){(void **)&object[1], &node->edges[0]}, old, old->object);
    store(world, place, node, object);
}

static void add_ephemeron(struct world *world, struct place place, struct node *value)
{
    struct node *key = node_at(world, random_place(world));
    if (key->form == UNUSED)
        return;
    void *object = tamis_ephemeron_new(key->object, value->object);
    struct node *node = new_node(world, EPHEMERON, object, 0);
    node->edges[0].node = (uint32_t)(key - world->nodes);
    node->edges[1].node = (uint32_t)(value - world->nodes);
    key->references++;
    value->references++;
    store(world, place, node, object);
}

static void finalize(void *object, void *data)
{
    const struct testament *testament = data;
    struct node *node = testament->node;
    REQUIRE(GC_base(data) == data && node->has_finalizer && node->stamp == testament->stamp &&
                *(uintptr_t *)object == node->stamp,
            "a finalizer ran for the wrong object, or lost its data");
    REQUIRE(!__atomic_exchange_n(&node->finalized, true, __ATOMIC_RELEASE), "finalized twice");
}

static void watch(struct world *world, struct node *node)
{
    if (roll(world, 2) && node->form != EPHEMERON) {
        struct testament *testament = GC_malloc_atomic(sizeof *testament);
        *testament = (struct testament){node, node->stamp};
        node->has_finalizer = true;
        GC_register_finalizer_no_order(node->object, finalize, testament, NULL, NULL);
    } else if (!node->has_link) {
        node->has_link = true;
        node->link = GC_HIDE_POINTER(node->object);
        (roll(world, 2) ? GC_register_long_link : GC_general_register_disappearing_link)(
            (void **)&node->link, node->object);
    }
}

static void free_object(struct world *world, struct place place, struct node *node)
{
    void *volatile object = node->object;
    store(world, place, world->nodes, NULL);
    if (node->has_link && !GC_unregister_long_link((void **)&node->link))
        GC_unregister_disappearing_link((void **)&node->link);
    GC_free(object);
    node->has_link = node->has_finalizer = node->pinned = false;
    retire(world, node);
    // One of the same size is likely to get the same cell.
    if (node->words && roll(world, 2))
        add_object(world, place, node->words);
}

static void resize(struct world *world, struct place place, struct node *node)
{
    size_t old_words = node->words;
    node->words = random_words(world);
    size_t bytes = node->words * sizeof(uintptr_t);
    void *volatile object =
        roll(world, 2) ? GC_realloc(node->object, bytes)
                       : tamis_resize(node->object, old_words * sizeof(uintptr_t), bytes, 0);
    REQUIRE(object, "a resize failed");
    node->object = object;
    fill_from(node, old_words);
    store(world, place, node, object);
}

static void change_attributes(struct world *world, struct node *node)
{
    node->pinned = roll(world, 4) == 0;
    node->form = roll(world, 2) ? PLAIN : node->form;
    unsigned attributes =
        (node->form == PLAIN ? TAMIS_SCANNED : 0) | (node->pinned ? 0 : TAMIS_COLLECTABLE);
    struct tamis_block block;
    REQUIRE(tamis_set_attributes(&node->object[1], attributes) == 0 &&
                tamis_block_of(node->object, &block) && block.attributes == attributes,
            "attributes did not change");
}

static void change_object(struct world *world, struct place place, struct node *node)
{
    size_t choice = roll(world, 8);
    bool movable = node->references == 1 && !node->has_link && !node->has_finalizer;
    if (choice < 2)
        watch(world, node);
    else if (choice < 4 && node->references == 1)
        free_object(world, place, node);
    else if (choice < 7 && movable && node->form != EPHEMERON)
        resize(world, place, node);
    else if (choice == 7 && (node->form == PLAIN || node->form == POINTER_FREE))
        change_attributes(world, node);
}

void change_graph(struct world *world)
{
    world->operations++;
    while (world->unused_count == 0) {
        drop_roots(world, IN_TABLE, roll(world, TABLE_SLOTS / 2), TABLE_SLOTS / 2);
        GC_gcollect();
        audit(world);
    }
    struct place place = random_place(world);
    struct node *other = node_at(world, random_place(world));
    size_t choice = roll(world, 32);
    if (choice < 16)
        add_object(world, place, random_words(world));
    else if (choice < 20)
        store(world, place, other, other->object);
    else if (choice < 21)
        add_ephemeron(world, place, other);
    else if (place.shadow->node)
        change_object(world, place, node_at(world, place));
}
