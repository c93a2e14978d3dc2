// The actor example.
#include "tests/support/process.h"

#include <criterion/criterion.h>

static size_t number_after(const char **text, const char *label)
{
    const char *found = strstr(*text, label);
    cr_assert(found, "no \"%s\" in:\n%s", label, *text);
    char *end;
    size_t number = strtoul(found + strlen(label), &end, 10);
    *text = end;
    return number;
}

Test(actors, a_hundred_thousand_run_and_the_unreachable_are_collected, .timeout = 120)
{
    struct outcome got = RUN(BUILT("../examples/actors/actors"));
    cr_assert_eq(got.status, 0, "%s%s", got.out, got.err);
    const char *text = got.out;
    cr_assert_eq(number_after(&text, "All rings held: "), 100000);
    cr_assert_eq(number_after(&text, "alive, "), 300000);
    cr_assert_gt(number_after(&text, "passed, "), 0);
    size_t alive = number_after(&text, "Half forgotten: ");
    cr_assert(alive >= 50000 && alive < 52000, "%zu actors alive", alive);
    cr_assert_eq(number_after(&text, "alive, "), 450000);
    cr_assert_eq(number_after(&text, "threads\n"), 0, "notes were damaged");
}
