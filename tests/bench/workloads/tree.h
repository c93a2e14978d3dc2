#pragma once
#include "bench.h"

typedef struct Tree {
    struct Tree *left, *right;
} Tree;

static Tree *tree_new(int depth)
{
    Tree *tree = GC_MALLOC(sizeof *tree);
    if (depth > 0) {
        tree->left = tree_new(depth - 1);
        tree->right = tree_new(depth - 1);
    }
    return tree;
}

static uint64_t tree_count(const Tree *tree)
{
    return 1 + (tree->left ? tree_count(tree->left) + tree_count(tree->right) : 0);
}

/* Builds and drops trees of every depth up to `depth` beside one that stays. */
__attribute__((unused)) static uint64_t tree_churn(int depth)
{
    Tree *kept = tree_new(depth);
    uint64_t sum = 0;
    for (int d = 4; d <= depth; d += 4)
        for (long i = 0; i < 1L << (depth - d + 3); i++)
            sum += tree_count(tree_new(d));
    return sum + tree_count(kept);
}
