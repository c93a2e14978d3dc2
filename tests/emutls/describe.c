#include "control.h"
#include "emutls/emutls.h"
#include "tests/support/process.h"
#include "tests/support/threads.h"

#include <criterion/criterion.h>

static struct control packed = {24, 8, 0, NULL}, alone = {100000, 8, 0, NULL};

static void *describe_own(void *unused)
{
    struct control *controls[] = {&packed, &alone};
    for (size_t i = 0; i < 2; i++) {
        char *end = (char *)address_of(controls[i]) + controls[i]->bytes;
        int thread_id;
        const void *control;
        size_t offset;
        CHECK(tam_emutls_describe(end - 8, &thread_id, &control, &offset) &&
                  thread_id == gettid() && control == controls[i] &&
                  offset == controls[i]->bytes - 8,
              "the last word of variable %zu is described wrongly", i);
        CHECK(!tam_emutls_describe(end, &thread_id, &control, &offset), "a gap is described");
    }
    return unused;
}

static void describe_in_child(void)
{
    describe_own(NULL);
}

Test(describe, names_the_thread_variable_and_offset)
{
    describe_own(NULL);
    join(start(describe_own, 0));
    struct outcome got = run_function(describe_in_child);
    cr_assert_eq(got.status, 0, "%s", got.err);
}
