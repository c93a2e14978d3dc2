// A query engine over tables of boxed rows. Each query filters, joins through a hash table and
// sorts, and every operator builds its whole result.
#include "runtime.h"

enum { CUSTOMERS = 60000, ORDERS = 400000, QUERIES = 36, REGIONS = 25, PRICES = 10000 };
enum { KEY, AMOUNT, LABEL, COLUMNS }; // Both tables have these, and a joined row has them twice.

struct cell {
    long number;
    const char *text;
};

struct chain {
    struct chain *next;
    struct cell **row;
};

static uint64_t seed = 107;

static struct cell **row_new(long key, long amount, size_t label_length)
{
    struct cell **row = GC_MALLOC(COLUMNS * sizeof *row);
    row[KEY] = NEW(cell, .number = key);
    row[AMOUNT] = NEW(cell, .number = amount);
    row[LABEL] = NEW(cell, .text = text_for(next_random(&seed), label_length));
    return row;
}

static struct vector filter(struct vector rows, long limit)
{
    struct vector result = {0};
    for (size_t i = 0; i < rows.count; i++)
        if (((struct cell **)rows.items[i])[AMOUNT]->number < limit)
            push(&result, rows.items[i]);
    return result;
}

static struct chain *join(struct vector small, struct vector large)
{
    size_t size = small.count + 1;
    struct chain **buckets = GC_MALLOC(size * sizeof *buckets), *result = NULL;
    for (size_t i = 0; i < small.count; i++) {
        struct cell **row = small.items[i];
        struct chain **bucket = &buckets[row[KEY]->number % size];
        *bucket = NEW(chain, *bucket, row);
    }
    for (size_t i = 0; i < large.count; i++) {
        struct cell **row = large.items[i];
        for (struct chain *match = buckets[row[KEY]->number % size]; match; match = match->next) {
            if (match->row[KEY]->number != row[KEY]->number)
                continue;
            struct cell **joined = GC_MALLOC(2 * COLUMNS * sizeof *joined);
            memcpy(joined, row, COLUMNS * sizeof *row);
            memcpy(joined + COLUMNS, match->row, COLUMNS * sizeof *row);
            joined[AMOUNT] = NEW(cell, .number = row[AMOUNT]->number * 12 / 10);
            joined[LABEL] =
                NEW(cell, .text = concatenate(match->row[LABEL]->text, row[LABEL]->text));
            result = NEW(chain, result, joined);
        }
    }
    return result;
}

// One pass of a radix sort, by a byte of the amount.
static struct chain *distribute(struct chain *rows, int shift)
{
    struct vector *bins = GC_MALLOC(256 * sizeof *bins);
    for (; rows; rows = rows->next)
        push(&bins[rows->row[AMOUNT]->number >> shift & 255], rows->row);
    for (int bin = 255; bin >= 0; bin--)
        for (size_t i = bins[bin].count; i > 0; i--)
            rows = NEW(chain, rows, bins[bin].items[i - 1]);
    return rows;
}

int main(void)
{
    GC_INIT();
    struct vector customers = {0}, orders = {0};
    for (int i = 0; i < CUSTOMERS; i++)
        push(&customers, row_new(i, below(&seed, REGIONS), 8 + below(&seed, 24)));
    for (int i = 0; i < ORDERS; i++)
        push(&orders, row_new(skewed(&seed, CUSTOMERS), below(&seed, PRICES), skewed(&seed, 200)));
    uint64_t sum = 0;
    for (int query = 0; query < QUERIES; query++) {
        struct vector chosen = filter(customers, 1 + below(&seed, REGIONS));
        struct chain *rows = join(chosen, filter(orders, below(&seed, PRICES)));
        for (rows = distribute(distribute(rows, 0), 8); rows; rows = rows->next)
            sum = sum * 3 + strlen(rows->row[LABEL]->text);
    }
    return report(sum);
}
