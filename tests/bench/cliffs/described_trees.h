// Trees that are rebuilt and replaced at random, whose layout only the program can tell.
#pragma once

#include "../workloads/bench.h"

struct node {
    const void *type;
    struct node *left, *right;
    char *name;
    long line;
};

static struct node *new_node(void);

static struct node *new_tree(int depth, uint64_t *seed)
{
    struct node *node = new_node();
    if (depth == 0 || next_random(seed) % 8 == 0) {
        node->name = GC_STRDUP("name");
    } else {
        node->left = new_tree(depth - 1, seed);
        node->right = new_tree(depth - 1, seed);
    }
    return node;
}

static uint64_t count_names(const struct node *node)
{
    return node->name ? *node->name == 'n' : count_names(node->left) + count_names(node->right);
}

static int replace_trees(void)
{
    enum { KEPT = 3000, TREES = 80000, DEPTH = 9 };
    struct node **kept = GC_MALLOC(KEPT * sizeof *kept);
    uint64_t seed = 1, sum = 0;
    for (int i = 0; i < TREES; i++) {
        struct node *tree = new_tree(DEPTH, &seed);
        if (i % 3 == 0)
            kept[next_random(&seed) % KEPT] = tree;
    }
    for (int i = 0; i < KEPT; i++)
        sum += kept[i] ? count_names(kept[i]) : 0;
    return report(sum);
}
