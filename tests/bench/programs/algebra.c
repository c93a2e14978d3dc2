// Computer algebra: powers of sparse polynomials with immutable big integers for coefficients.
// A notebook keeps the latest results.
#include "runtime.h"

enum { PROBLEMS = 30, KEPT = 12, FACTOR_TERMS = 6, VARIABLES = 3, LEAST_POWER = 12, POWERS = 11 };

struct integer {
    size_t length;
    uint64_t digits[];
};

struct term { // A polynomial is a list of them, in order of exponents.
    struct term *next;
    uint64_t exponents; // 16 bits for each variable.
    struct integer *coefficient;
};

// a * factor + b, where b may be null.
static struct integer *multiply_add(const struct integer *a, uint64_t factor,
                                    const struct integer *b)
{
    size_t b_length = b ? b->length : 0, length = 1 + (a->length > b_length ? a->length : b_length);
    struct integer *result = GC_MALLOC_ATOMIC(sizeof *result + length * sizeof *result->digits);
    unsigned __int128 carry = 0;
    for (size_t i = 0; i < length; i++, carry >>= 64) {
        carry += i < a->length ? (unsigned __int128)a->digits[i] * factor : 0;
        carry += i < b_length ? b->digits[i] : 0;
        result->digits[i] = (uint64_t)carry;
    }
    result->length = length - (result->digits[length - 1] == 0);
    return result;
}

static struct term *scale(const struct term *terms, uint64_t exponents, uint64_t factor)
{
    struct term *first = NULL, **end = &first;
    for (; terms; terms = terms->next, end = &(*end)->next)
        *end = NEW(term, NULL, terms->exponents + exponents,
                   multiply_add(terms->coefficient, factor, NULL));
    return first;
}

static struct term *add(struct term *a, struct term *b)
{
    struct term *first = NULL, **end = &first;
    for (; a && b; end = &(*end)->next) {
        struct term *least = a->exponents <= b->exponents ? a : b;
        *end = NEW(term, NULL, least->exponents, least->coefficient);
        if (a->exponents == b->exponents)
            (*end)->coefficient = multiply_add(a->coefficient, 1, b->coefficient);
        a = a->exponents == least->exponents ? a->next : a;
        b = b->exponents == least->exponents ? b->next : b;
    }
    *end = a ? a : b;
    return first;
}

static struct term *random_power(uint64_t *seed)
{
    uint64_t exponents[FACTOR_TERMS] = {0}, coefficients[FACTOR_TERMS];
    for (int i = 0; i < FACTOR_TERMS; i++) {
        coefficients[i] = next_random(seed) >> (1 + below(seed, 40)) | 1;
        for (int variable = 0; variable < VARIABLES; variable++)
            exponents[i] = exponents[i] << 16 | below(seed, 4);
    }
    struct integer *one = GC_MALLOC_ATOMIC(sizeof *one + sizeof *one->digits);
    one->length = one->digits[0] = 1;
    struct term *power = NEW(term, NULL, 0, one);
    for (uint32_t left = LEAST_POWER + below(seed, POWERS); left; left--) {
        struct term *product = NULL;
        for (int i = 0; i < FACTOR_TERMS; i++)
            product = add(product, scale(power, exponents[i], coefficients[i]));
        power = product;
    }
    return power;
}

int main(void)
{
    GC_INIT();
    struct term **notebook = GC_MALLOC(KEPT * sizeof *notebook);
    uint64_t seed = 104, sum = 0;
    for (int i = 0; i < PROBLEMS; i++) {
        notebook[i % KEPT] = random_power(&seed);
        for (struct term *term = add(notebook[i % KEPT], notebook[below(&seed, KEPT)]); term;
             term = term->next)
            sum += term->coefficient->digits[0] ^ term->exponents;
    }
    return report(sum);
}
