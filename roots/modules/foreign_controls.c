#include "roots/modules/foreign_controls.h"

#include "gc/os/memory.h"
#include "gc/os/vector.h"
#include "roots/modules/segments.h"
#include "roots/stacks/peek.h"

#include <string.h>

// The layout is fixed by GCC and clang.
struct control {
    tam_word bytes;
    tam_word alignment;
    tam_word
        number; // From 1. Tamis's own runtime keeps a word here that is larger than any address.
    tam_word initial;
};

#define LARGEST_VARIABLE TAM_GIB
#define LARGEST_ALIGNMENT (2 * TAM_MIB)
// An initialiser is in the same module as its control object.
#define LARGEST_MODULE (4 * TAM_GIB)

// By number less one, for as many numbers as the modules have been searched for.
static TAM_VECTOR(size_t) sizes;

static bool has_shape_of_control(const struct control *control)
{
    return control->bytes - 1 < LARGEST_VARIABLE && control->alignment - 1 < LARGEST_ALIGNMENT &&
           (control->alignment & (control->alignment - 1)) == 0 &&
           (control->initial == 0 ||
            control->initial - (uintptr_t)control + LARGEST_MODULE < 2 * LARGEST_MODULE);
}

size_t tam_foreign_number_at(uintptr_t word)
{
    const struct control *control = (const void *)word;
    bool is_control = word % sizeof(tam_word) == 0 &&
                      tam_modules_data_contains(control, sizeof *control) &&
                      tam_readable_bytes(control, sizeof *control) == sizeof *control &&
                      has_shape_of_control(control);
    return is_control && control->number <= TAM_MOST_FOREIGN_VARIABLES ? control->number : 0;
}

struct search {
    // The number is passed apart, since a thread that is not stopped may be changing it.
    void (*found)(const struct control *control, uintptr_t number, const struct tam_visit *visit);
    const struct tam_visit *visit;
};

static void search_segment(const char *begin, const char *end, void *context)
{
    const struct search *search = context;
    uintptr_t at = tam_align_up((uintptr_t)begin, sizeof(tam_word));
    while (at < (uintptr_t)end) {
        uintptr_t readable_end = at + tam_readable_bytes((const void *)at, (uintptr_t)end - at);
        for (; at + sizeof(struct control) <= readable_end; at += sizeof(tam_word)) {
            const struct control *control = (const void *)at;
            if (tam_unlikely(has_shape_of_control(control)))
                search->found(control, __atomic_load_n(&control->number, __ATOMIC_RELAXED),
                              search->visit);
        }
        at = tam_align_up(readable_end + 1, tam_os_page_size());
    }
}

static void note_size(const struct control *control, uintptr_t number,
                      const struct tam_visit *visit)
{
    (void)visit;
    if (number - 1 < sizes.count)
        sizes.items[number - 1] = tam_max(sizes.items[number - 1], control->bytes);
}

bool tam_foreign_size_of(size_t number, size_t count, size_t *bytes)
{
    if (number > sizes.count) {
        // With room to spare, so that other threads' tables seldom need another search.
        size_t searched = tam_max(4 * count, 512);
        if (!tam_vector_reserve(&sizes, searched))
            return false;
        sizes.count = searched;
        memset(sizes.items, 0, searched * sizeof *sizes.items);
        tam_modules_visit_data(search_segment, &(struct search){note_size, NULL});
    }
    *bytes = sizes.items[number - 1];
    return true;
}

void tam_foreign_forget_sizes(void)
{
    sizes.count = 0;
}

static void report_only_value(const struct control *control, uintptr_t value,
                              const struct tam_visit *visit)
{
    uintptr_t block;
    if (value > TAM_MOST_FOREIGN_VARIABLES && value % sizeof block == 0 &&
        tam_peek(&block, (const tam_word *)value - 1, sizeof block) &&
        tam_foreign_block_fits(block, value))
        tam_report_readable(visit, TAM_ROOT_TLS, (const char *)value,
                            (const char *)value + control->bytes);
}

void tam_foreign_report_unthreaded(const struct tam_visit *visit)
{
    if (tam_foreign_has_unthreaded_runtime())
        tam_modules_visit_data(search_segment, &(struct search){report_only_value, visit});
}
