// Graphs that take each path of the marking loops, with one marker and with several.
#define GC_THREADS
#include "tests/support/batch.h"

#include "gc/os/base.h"

#include <criterion/criterion.h>

enum { NODES = 200000, SPACING = NODES / 1000 };

static void **volatile root;

// Node i hangs from node (i - 1) / fan_out, by a pointer that is `offset` bytes into it. Every node
// also points back at a random earlier one, and some hold an object of the batch.
OUTLINE struct batch *build(size_t fan_out, size_t offset)
{
    struct batch *b = batch_new("a graph", NODES / SPACING);
    void ***nodes = GC_malloc_uncollectable(NODES * sizeof *nodes);
    uint64_t random = fan_out;
    for (size_t i = 0; i < NODES; i++) {
        bool has_children = i * fan_out < NODES;
        nodes[i] = GC_malloc((2 + (has_children ? fan_out : 0) + i % 7) * sizeof(void *));
        nodes[i][0] = i % SPACING ? NULL : batch_object(b, i / SPACING);
        if (i == 0)
            continue;
        nodes[i][1] = nodes[tam_random(&random) % i];
        nodes[(i - 1) / fan_out][2 + (i - 1) % fan_out] = (char *)nodes[i] + offset;
    }
    root = nodes[0];
    GC_free(nodes);
    return b;
}

// A list of nodes of one size, linked through one word. Objects of the batch hang from each of the
// other words in turn, and now and then a node has another size.
OUTLINE struct batch *build_list(size_t words, size_t link)
{
    struct batch *b = batch_new("a list", NODES / SPACING);
    root = NULL;
    for (size_t i = 0; i < 10 * b->count; i++) {
        void **node = GC_malloc((words + (i % 997 ? 0 : 4)) * sizeof *node);
        if (i % 10 == 0)
            node[(link + 1 + i / 10 % (words - 1)) % words] = batch_object(b, i / 10);
        node[link] = root;
        root = node;
    }
    return b;
}

static void check_lists(void)
{
    static const size_t sizes[] = {2, 3, 27, 29, 255, 300};
    for (size_t i = 0; i < 3 * TAM_COUNT(sizes); i++) {
        size_t words = sizes[i / 3];
        size_t link = (words - 1) * (i % 3) / 2;
        struct batch *b = build_list(words, link);
        collect();
        cr_assert_eq(batch_dead(b), 0, "nodes of %zu words", words);
        // A stray pointer to one node would keep the rest.
        for (void **node = root, **next; node; node = next) {
            next = node[link];
            node[link] = NULL;
        }
        root = NULL;
        check_reclaimed(b);
    }
}

// Buffers that lie side by side, each held only by several pointers in a row to its last bytes or
// its first.
OUTLINE struct batch *build_slices(void)
{
    enum { SLICES = 4 };
    struct batch *b = batch_new("slices", 3000);
    void **slices = GC_malloc(b->count * SLICES * sizeof *slices);
    for (size_t i = 0; i < b->count; i++) {
        size_t bytes = 230 + i / 2 * 37 % 3000;
        void **buffer = GC_malloc(bytes);
        buffer[0] = batch_object(b, i);
        for (size_t j = 0; j < SLICES; j++)
            slices[i * SLICES + j] = (char *)buffer + (i % 2 ? 16 + j : bytes - 50 * j);
    }
    root = slices;
    return b;
}

static void check_slices(void)
{
    struct batch *b = build_slices();
    collect();
    cr_assert_eq(batch_dead(b), 0);
    GC_free(root);
    root = NULL;
    check_reclaimed(b);
}

static void check_shapes(unsigned markers)
{
    static const size_t fan_outs[] = {1, 2, 13, 100, 300, NODES};
    GC_set_markers_count(markers);
    GC_start_mark_threads();
    for (size_t i = 0; i < 2 * TAM_COUNT(fan_outs); i++) {
        struct batch *b = build(fan_outs[i / 2], i % 2 * 16);
        collect();
        cr_assert_eq(batch_dead(b), 0, "fan-out %zu", fan_outs[i / 2]);
        root = NULL;
        check_reclaimed(b);
    }
    check_lists();
    check_slices();
}

Test(shapes, are_marked_whole_by_one_marker, .timeout = 120)
{
    check_shapes(1);
}

Test(shapes, are_marked_whole_by_four, .timeout = 120)
{
    check_shapes(4);
}
