// Each set of instructions that this processor has finds just the words that point into the heap.
#include "gc/mark/filter_loop.h"
#include "gc/mark/filter_x86_64.h"
#include "gc/os/avx512_x86_64.h"

#include <criterion/criterion.h>
#include <gc.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 4096, ROUNDS = 500 };

struct filters {
    size_t (*words)(uintptr_t *found, const tam_word *word, const tam_word *end);
    size_t (*objects)(uintptr_t *found, const tam_grey *greys, size_t objects);
};

static uint64_t seed = 1;
static uintptr_t expected[WORDS], found[WORDS + TAM_FILTER_SLACK];

static size_t below(size_t limit)
{
    return tam_random(&seed) % limit;
}

// With none, some or all in the heap, and many at its very edges.
static void fill(tam_word *words)
{
    const uintptr_t base = tam_space.base, end = base + tam_space.bytes;
    const uintptr_t outside[] = {0, 1, base - 1, end, UINTPTR_MAX, base | UINT64_C(1) << 63};
    const size_t quarters_inside = below(5);
    for (size_t i = 0; i < WORDS; i++) {
        const uintptr_t inside[] = {base, end - 1, base + below(end - base)};
        words[i] = below(4) < quarters_inside ? inside[below(TAM_COUNT(inside))]
                                              : outside[below(TAM_COUNT(outside))];
    }
}

static size_t expect(size_t count, const tam_word *word, size_t words)
{
    for (size_t i = 0; i < words; i++)
        if (tam_space_contains((const void *)word[i]))
            expected[count++] = word[i] - tam_space.base;
    return count;
}

static int compare(const void *one, const void *other)
{
    uintptr_t a = *(const uintptr_t *)one, b = *(const uintptr_t *)other;
    return (a > b) - (a < b);
}

// A filter may change their order, and leave out repeats.
static size_t make_set(uintptr_t *offsets, size_t count)
{
    qsort(offsets, count, sizeof *offsets, compare);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || offsets[kept - 1] != offsets[i])
            offsets[kept++] = offsets[i];
    return kept;
}

static void check_found(size_t count, size_t expected_count)
{
    count = make_set(found, count);
    cr_assert_eq(count, make_set(expected, expected_count));
    cr_assert_arr_eq(found, expected, count * sizeof *found);
}

// At each place in a long range, and just outside it.
static void check_lone_pointers(struct filters filters, tam_word *words)
{
    enum { LENGTH = 1500, MARGIN = 16 };
    memset((void *)words, 0, WORDS * sizeof *words);
    for (size_t start = 0; start < 8; start++) {
        for (size_t at = 0; at < LENGTH + MARGIN; at++) {
            words[at] = tam_space.base + at;
            const tam_word *begin = words + start;
            check_found(filters.words(found, begin, begin + LENGTH), expect(0, begin, LENGTH));
            words[at] = 0;
        }
    }
}

static void check(struct filters filters)
{
    GC_disable();
    tam_word *words = GC_malloc_atomic(WORDS * sizeof *words);
    check_lone_pointers(filters, words);
    for (int round = 0; round < ROUNDS; round++) {
        fill(words);
        const tam_word *begin = words + below(WORDS / 2);
        size_t length = below(round % 2 ? 40 : WORDS / 2);
        check_found(filters.words(found, begin, begin + length), expect(0, begin, length));

        tam_grey greys[TAM_BATCH];
        size_t objects = 1 + below(TAM_BATCH);
        size_t count = 0;
        for (size_t i = 0; i < objects; i++) {
            size_t granules = 1 + below(TAM_LENGTH_LONG - 1);
            begin = words + 2 * below(WORDS / 2 - granules);
            greys[i] = tam_grey_at(tam_granule_of(begin), granules);
            count = expect(count, begin, 2 * granules);
        }
        check_found(filters.objects(found, greys, objects), count);
    }
}

TestSuite(filters, .timeout = 60);

Test(filters, plain)
{
    check((struct filters){tam_filter_loop, tam_filter_objects_loop});
}

Test(filters, with_avx2)
{
    if (!__builtin_cpu_supports("avx2"))
        cr_skip_test("this processor has no AVX2");
    check((struct filters){tam_filter_words_with_avx2, tam_filter_objects_with_avx2});
}

Test(filters, with_avx512)
{
    if (!tam_has_avx512())
        cr_skip_test("this processor has no AVX-512 of the second generation");
    check((struct filters){tam_filter_words_with_avx512, tam_filter_objects_with_avx512});
}
