// Array arithmetic, as in a numerical language: every operation makes a new pointer-free array, of
// a few hundred bytes up to several megabytes.
#include "../workloads/bench.h"

enum { VARIABLES = 48, STATEMENTS = 4000 };

struct array {
    size_t length;
    uint32_t *elements;
};

static struct array *array_new(size_t length)
{
    struct array *array = GC_NEW(struct array);
    *array = (struct array){length, GC_MALLOC_ATOMIC(length * sizeof(uint32_t))};
    return array;
}

static struct array *range(size_t length)
{
    struct array *array = array_new(length);
    for (size_t i = 0; i < length; i++)
        array->elements[i] = (uint32_t)i;
    return array;
}

static struct array *add(const struct array *a, const struct array *b)
{
    struct array *sum = array_new(a->length);
    for (size_t i = 0; i < a->length; i++)
        sum->elements[i] = a->elements[i] + b->elements[i];
    return sum;
}

int main(void)
{
    GC_INIT();
    static struct array *variables[VARIABLES];
    uint64_t seed = 11, sum = 0;
    for (int i = 0; i < STATEMENTS; i++) {
        uint64_t random = next_random(&seed);
        size_t scale = (size_t)64 << random % 14;
        struct array **variable = &variables[(random >> 8) % VARIABLES];
        if (!*variable || (random >> 16) % 3 == 0)
            *variable = range(scale + (random >> 24) % scale);
        *variable = add(add(*variable, *variable), *variable);
        sum += (*variable)->elements[(*variable)->length / 2];
    }
    return report(sum);
}
