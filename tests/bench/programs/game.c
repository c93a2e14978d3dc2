// A game player that searches by Monte Carlo over immutable positions. After each move it keeps the
// chosen subtree and drops the rest.
#include "runtime.h"

enum { GAMES = 3, SQUARES = 49, MOVES = 24, PLAYOUTS = 12000, PLAYOUT_MOVES = 8, EXPAND_AT = 4 };

struct position {
    signed char squares[SQUARES], player;
    int score;
};

struct node {
    const struct position *position;
    struct vector children;
    unsigned visits, wins;
};

struct path {
    struct path *up;
    struct node *node;
};

static uint64_t seed = 109;

// A stone scores a point for each neighbour of its own colour.
static struct position *play(const struct position *from, int square)
{
    struct position *to = memcpy(GC_MALLOC_ATOMIC(sizeof *to), from, sizeof *to);
    static const int neighbours[] = {1, 7, SQUARES - 7, SQUARES - 1};
    for (int i = 0; i < 4; i++)
        to->score +=
            from->squares[(square + neighbours[i]) % SQUARES] == from->player ? from->player : 0;
    to->squares[square] = from->player;
    to->player = (signed char)-from->player;
    return to;
}

// A count, and then that many squares.
static int *legal_moves(const struct position *position)
{
    int moves[1 + SQUARES] = {0}, count = 0;
    for (int square = 0; square < SQUARES; square++) {
        moves[count + 1] = square;
        count += position->squares[square] == 0;
    }
    moves[0] = count;
    size_t bytes = (1 + count) * sizeof *moves;
    return memcpy(GC_MALLOC_ATOMIC(bytes), moves, bytes);
}

static struct node *best_child(const struct node *node, float curiosity)
{
    struct node *best = node->children.items[0];
    float best_value = -1;
    for (size_t i = 0; i < node->children.count; i++) {
        struct node *child = node->children.items[i];
        float value = ((float)child->wins + curiosity) / (float)(child->visits + 2);
        if (value > best_value)
            best = child, best_value = value;
    }
    return best;
}

static void explore(struct node *node)
{
    struct path *path = NEW(path, NULL, node);
    while (node->children.count) {
        node = best_child(node, 3);
        path = NEW(path, path, node);
    }
    const struct position *position = node->position;
    int *moves = legal_moves(position);
    for (int i = 1; node->visits >= EXPAND_AT && i <= moves[0]; i++)
        push(&node->children, NEW(node, .position = play(position, moves[i])));
    for (int i = 0; i < PLAYOUT_MOVES && moves[0]; i++) {
        position = play(position, moves[1 + below(&seed, moves[0])]);
        moves = legal_moves(position);
    }
    for (; path; path = path->up) {
        path->node->visits++;
        path->node->wins += position->score * path->node->position->player < 0;
    }
}

int main(void)
{
    GC_INIT();
    uint64_t sum = 0;
    for (int game = 0; game < GAMES; game++) {
        static const struct position empty = {.player = 1};
        struct node *root = NEW(node, .position = &empty);
        for (int move = 0; move < MOVES; move++) {
            for (int i = 0; i < PLAYOUTS; i++)
                explore(root);
            root = best_child(root, 0);
            sum = sum * 3 + root->visits;
        }
    }
    return report(sum);
}
