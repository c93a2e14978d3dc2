// A tree-walking interpreter with boxed numbers and frames on the heap. Its script keeps a table of
// lists, and maps, merges and sums them.
#include "runtime.h"

enum { LISTS = 130, LONGEST = 1200, ROUNDS = 8000, MOST_ARGUMENTS = 3 };
enum operation { CONSTANT, LOCAL, IF, CALL, CONS, HEAD, TAIL, ADD, LESS };
enum function { RANGE, SHIFT, MERGE, SUM, FUNCTIONS };

struct value { // The empty list, and false, are null.
    long number;
    struct value *head, *tail;
};

struct code {
    enum operation operation;
    long immediate;
    struct code *operands[MOST_ARGUMENTS];
};

static struct code *functions[FUNCTIONS];

static struct value *evaluate(const struct code *code, struct value **frame)
{
    if (code->operation == CONSTANT)
        return NEW(value, .number = code->immediate);
    if (code->operation == LOCAL)
        return frame[code->immediate];
    if (code->operation == IF)
        return evaluate(code->operands[evaluate(code->operands[0], frame) ? 1 : 2], frame);
    if (code->operation == CALL) {
        struct value **callee = GC_MALLOC(MOST_ARGUMENTS * sizeof *callee);
        for (int i = 0; i < MOST_ARGUMENTS && code->operands[i]; i++)
            callee[i] = evaluate(code->operands[i], frame);
        return evaluate(functions[code->immediate], callee);
    }
    struct value *a = evaluate(code->operands[0], frame);
    if (code->operation == HEAD || code->operation == TAIL)
        return code->operation == HEAD ? a->head : a->tail;
    struct value *b = evaluate(code->operands[1], frame);
    if (code->operation == CONS)
        return NEW(value, .head = a, .tail = b);
    if (code->operation == ADD)
        return NEW(value, .number = a->number + b->number);
    return a->number < b->number ? a : NULL;
}

#define DO(operation, ...) NEW(code, operation, 0, {__VA_ARGS__})
#define APPLY(function, ...) NEW(code, CALL, function, {__VA_ARGS__})

static void load_script(void)
{
    struct code *x = NEW(code, LOCAL, 0, {0}), *y = NEW(code, LOCAL, 1, {0});
    struct code *nil = NEW(code, LOCAL, 2, {0}); // No function has a third argument.
    struct code *zero = NEW(code, CONSTANT, 0, {0}), *one = NEW(code, CONSTANT, 1, {0});
    struct code *x_head = DO(HEAD, x), *x_tail = DO(TAIL, x), *y_head = DO(HEAD, y);
    struct code *take_x = DO(CONS, x_head, APPLY(MERGE, x_tail, y));
    struct code *take_y = DO(CONS, y_head, APPLY(MERGE, x, DO(TAIL, y)));
    functions[RANGE] = DO(IF, DO(LESS, x, y), DO(CONS, x, APPLY(RANGE, DO(ADD, x, one), y)), nil);
    functions[SHIFT] = DO(IF, x, DO(CONS, DO(ADD, x_head, y), APPLY(SHIFT, x_tail, y)), nil);
    functions[MERGE] = DO(IF, x, DO(IF, y, DO(IF, DO(LESS, x_head, y_head), take_x, take_y), x), y);
    functions[SUM] = DO(IF, x, DO(ADD, x_head, APPLY(SUM, x_tail)), zero);
}

static struct value *call(enum function function, struct value *x, struct value *y)
{
    return evaluate(functions[function], (struct value *[MOST_ARGUMENTS]){x, y});
}

int main(void)
{
    GC_INIT();
    load_script();
    struct value **table = GC_MALLOC(LISTS * sizeof *table);
    uint64_t seed = 102, sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct value *start = NEW(value, .number = below(&seed, 50));
        struct value *fresh = call(RANGE, start, NEW(value, .number = below(&seed, LONGEST)));
        struct value *shifted = call(SHIFT, table[below(&seed, LISTS)], start);
        sum += call(SUM, call(MERGE, fresh, shifted), NULL)->number;
        if (round % 4 == 0)
            table[below(&seed, LISTS)] = fresh;
    }
    return report(sum);
}
