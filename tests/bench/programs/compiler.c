// A compiler. Each function's syntax tree is rebuilt by several passes and lowered to instructions.
// A module's trees live until it is compiled, and its instructions until the program is linked.
#include "runtime.h"

enum { PROGRAMS = 5, MODULES = 24, FUNCTIONS = 500, PASSES = 4, VARIABLES = 12 };
enum kind { NUMBER, VARIABLE, ADD, MULTIPLY, CALL };

struct node {
    enum kind kind;
    uint32_t value;
    const char *name;
    struct vector operands;
};

struct instruction {
    struct instruction *previous;
    enum kind kind;
    const char *symbol;
    struct instruction *inputs[];
};

static uint64_t seed = 101;

static struct node *parse(int depth)
{
    enum kind kind = depth == 0 || below(&seed, 6) == 0 ? below(&seed, 2) : ADD + below(&seed, 3);
    struct node *node = NEW(node, .kind = kind, .value = below(&seed, VARIABLES));
    if (kind == VARIABLE || kind == CALL)
        node->name = text_for(next_random(&seed), 2 + skewed(&seed, 40));
    for (uint32_t left = kind == CALL ? 1 + skewed(&seed, 8) : kind >= ADD ? 2 : 0; left; left--)
        push(&node->operands, parse(depth - 1));
    return node;
}

// Substitutes a constant for one variable and folds. Leaves are shared with the old tree.
static struct node *simplify(struct node *node, uint32_t known)
{
    if (node->kind == VARIABLE && node->value == known)
        return NEW(node, .kind = NUMBER, .value = known + 1);
    if (node->operands.count == 0)
        return node;
    struct node *copy = NEW(node, .kind = node->kind, .name = node->name);
    for (size_t i = 0; i < node->operands.count; i++)
        push(&copy->operands, simplify(node->operands.items[i], known));
    if (copy->kind == CALL)
        return copy;
    struct node *a = copy->operands.items[0], *b = copy->operands.items[1];
    if (a->kind != NUMBER || b->kind != NUMBER)
        return copy;
    uint32_t value = copy->kind == ADD ? a->value + b->value : a->value * b->value;
    return NEW(node, .kind = NUMBER, .value = value);
}

static struct instruction *lower(const struct node *node, struct instruction *previous)
{
    size_t count = node->operands.count;
    struct instruction *result = GC_MALLOC(sizeof *result + count * sizeof *result->inputs);
    for (size_t i = 0; i < count; i++)
        previous = result->inputs[i] = lower(node->operands.items[i], previous);
    result->previous = previous;
    result->kind = node->kind;
    result->symbol = node->kind == CALL ? concatenate("_fn_", node->name) : node->name;
    return result;
}

static void compile_module(struct vector *code)
{
    struct vector functions = {0};
    for (int i = 0; i < FUNCTIONS; i++)
        push(&functions, parse(4 + (int)below(&seed, 6)));
    for (uint32_t pass = 0; pass < PASSES; pass++)
        for (size_t i = 0; i < functions.count; i++)
            functions.items[i] = simplify(functions.items[i], pass);
    for (size_t i = 0; i < functions.count; i++)
        push(code, lower(functions.items[i], NULL));
}

int main(void)
{
    GC_INIT();
    uint64_t sum = 0;
    for (int program = 0; program < PROGRAMS; program++) {
        struct vector code = {0};
        for (int module = 0; module < MODULES; module++)
            compile_module(&code);
        for (size_t i = 0; i < code.count; i++)
            for (struct instruction *at = code.items[i]; at; at = at->previous)
                sum = sum * 3 + at->kind + (at->symbol ? strlen(at->symbol) : 0);
    }
    return report(sum);
}
