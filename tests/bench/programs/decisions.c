// A model checker's core: binary decision diagrams for the queens puzzle. Nodes are made unique
// through a table and operations are memoized; both tables are rebuilt after each row.
#include "runtime.h"

enum { SMALLEST_BOARD = 6, LARGEST_BOARD = 11, TERMINAL = 1000 };

struct node {
    uint32_t variable, id;
    struct node *low, *high;
};

struct entry {
    struct entry *next;
    uint64_t key;
    struct node *node;
};

struct table {
    size_t count, capacity;
    struct entry **buckets;
};

static struct node no = {TERMINAL, 0, NULL, NULL}, yes = {TERMINAL, 1, NULL, NULL};
static struct table unique;
static uint32_t last_id = 1;

static struct entry **bucket(const struct table *table, uint64_t key)
{
    return &table->buckets[(key * 0x9e3779b97f4a7c15 >> 36) & (table->capacity - 1)];
}

static struct entry *find_or_add(struct table *table, uint64_t key)
{
    if (table->count == table->capacity) {
        struct table old = *table;
        table->capacity = old.capacity ? 2 * old.capacity : 16;
        table->buckets = GC_MALLOC(table->capacity * sizeof *table->buckets);
        for (size_t i = 0; i < old.capacity; i++)
            for (struct entry *entry = old.buckets[i], *next; entry; entry = next) {
                next = entry->next;
                entry->next = *bucket(table, entry->key);
                *bucket(table, entry->key) = entry;
            }
    }
    struct entry **first = bucket(table, key);
    for (struct entry *entry = *first; entry; entry = entry->next)
        if (entry->key == key)
            return entry;
    table->count++;
    return *first = NEW(entry, *first, key, NULL);
}

static struct node *make(uint32_t variable, struct node *low, struct node *high)
{
    if (low == high)
        return low;
    struct entry *entry =
        find_or_add(&unique, (uint64_t)variable << 56 | (uint64_t)low->id << 28 | high->id);
    return entry->node ? entry->node : (entry->node = NEW(node, variable, ++last_id, low, high));
}

// Conjunction if `absorbing` is `no`, and disjunction if it is `yes`.
static struct node *apply(struct node *absorbing, struct node *a, struct node *b,
                          struct table *memo)
{
    if (a == absorbing || b == absorbing)
        return absorbing;
    if (a->variable == TERMINAL || b->variable == TERMINAL)
        return a->variable == TERMINAL ? b : a;
    struct entry *entry = find_or_add(memo, (uint64_t)a->id << 28 | b->id);
    if (entry->node)
        return entry->node;
    uint32_t top = a->variable < b->variable ? a->variable : b->variable;
    bool split_a = a->variable == top, split_b = b->variable == top;
    struct node *low = apply(absorbing, split_a ? a->low : a, split_b ? b->low : b, memo);
    struct node *high = apply(absorbing, split_a ? a->high : a, split_b ? b->high : b, memo);
    return entry->node = make(top, low, high);
}

// A queen stands here, and none on a square that she attacks.
static struct node *queen_at(int size, int row, int column)
{
    struct node *rule = &yes;
    for (int square = size * size - 1; square >= 0; square--) {
        int down = abs(square / size - row), across = abs(square % size - column);
        if (!down || !across || down == across)
            rule = down || across ? make(square, rule, &no) : make(square, &no, rule);
    }
    return rule;
}

static uint64_t count_paths(const struct node *node)
{
    return node->low ? count_paths(node->low) + count_paths(node->high) : node->id;
}

int main(void)
{
    GC_INIT();
    uint64_t sum = 0;
    for (int size = SMALLEST_BOARD; size <= LARGEST_BOARD; size++) {
        struct node *board = &yes;
        for (int row = 0; row < size; row++) {
            unique = (struct table){0};
            struct node *choices = &no;
            for (int column = 0; column < size; column++)
                choices = apply(&yes, choices, queen_at(size, row, column), &(struct table){0});
            board = apply(&no, board, choices, &(struct table){0});
        }
        sum = sum * 1000 + count_paths(board);
    }
    return report(sum);
}
