#include "control.h"
#include "emutls/emutls.h"
#include "tests/support/process.h"
#include "tests/support/threads.h"

#include <criterion/criterion.h>

static struct control packed = {24, 8, 0, NULL}, alone = {100000, 8, 0, NULL};

static void count_if_own(struct tam_emutls_value value, void *count)
{
    struct control *control = (struct control *)value.control;
    if (value.thread_id != gettid() || (control != &packed && control != &alone))
        return;
    CHECK(value.begin == (uintptr_t)address_of(control) && value.bytes == control->bytes,
          "a variable of %zu bytes is described wrongly", (size_t)control->bytes);
    ++*(int *)count;
}

static void *describe_own(void *unused)
{
    int count = 0;
    address_of(&packed);
    address_of(&alone);
    tam_emutls_visit_values(count_if_own, &count);
    CHECK(count == 2, "%d of this thread's 2 values were visited", count);
    return unused;
}

static void describe_in_child(void)
{
    describe_own(NULL);
}

Test(describe, names_the_thread_and_variable_of_each_value)
{
    describe_own(NULL);
    join(start(describe_own, 0));
    struct outcome got = run_function(describe_in_child);
    cr_assert_eq(got.status, 0, "%s", got.err);
}
