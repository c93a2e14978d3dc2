// A document service: parse nested text into a tree of growing arrays and strings, keep the most
// recent documents, and walk one of them for each request.
#include "../workloads/bench.h"

enum { KEPT = 400, REQUESTS = 5000, TEXT_BYTES = 1 << 20 };

struct value {
    char *text; // Null in a list.
    struct value **items;
    size_t count;
};

static char *generate(char *at, int depth, uint64_t *seed)
{
    uint64_t choice = next_random(seed);
    if (depth == 0 || (depth < 4 && choice % 3 == 0)) {
        size_t length = 1 + choice / 3 % 40;
        memset(at, 'a' + (int)(choice % 26), length);
        at[length] = ' ';
        return at + length + 1;
    }
    *at++ = '(';
    for (uint64_t i = 0; i < 2 + choice / 3 % 9; i++)
        at = generate(at, depth - 1, seed);
    *at++ = ')';
    return at;
}

static struct value *parse(const char **at)
{
    struct value *value = GC_NEW(struct value);
    if (**at != '(') {
        size_t length = (size_t)(strchr(*at, ' ') - *at);
        value->text = memcpy(GC_MALLOC_ATOMIC(length + 1), *at, length);
        value->text[length] = '\0';
        *at += length + 1;
        return value;
    }
    size_t capacity = 0;
    for (++*at; **at != ')'; value->count++) {
        if (value->count == capacity) {
            capacity = capacity ? 2 * capacity : 2;
            value->items = GC_REALLOC(value->items, capacity * sizeof *value->items);
        }
        value->items[value->count] = parse(at);
    }
    ++*at;
    return value;
}

static uint64_t weigh(const struct value *value)
{
    uint64_t sum = value->text ? (uint64_t)value->text[0] : 1;
    for (size_t i = 0; i < value->count; i++)
        sum += weigh(value->items[i]);
    return sum;
}

int main(void)
{
    GC_INIT();
    static struct value *recent[KEPT];
    char *text = GC_MALLOC_ATOMIC(TEXT_BYTES);
    uint64_t seed = 1, sum = 0;
    for (int i = 0; i < REQUESTS; i++) {
        *generate(text, 5, &seed) = '\0';
        const char *at = text;
        recent[i % KEPT] = parse(&at);
        sum += weigh(recent[next_random(&seed) % (i < KEPT ? i + 1 : KEPT)]);
    }
    return report(sum);
}
