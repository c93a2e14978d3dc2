#include "languages.h"
#include "tests/support/threads.h"

__thread slot c_slots[HELD];

static void *share(void *self)
{
    slot *variables[] = {[IN_C] = c_slots, [IN_CXX] = cxx_slots, [IN_D] = d_slots};
    struct batch *batches[LANGUAGES];
    for (int i = 0; i < LANGUAGES; i++) {
        CHECK(seen_from_cxx(i) == variables[i] && seen_from_d(i) == variables[i],
              "the languages disagree on where variable %d is", i);
        batches[i] = hold("a variable shared between languages", variables[i], HELD);
    }
    CHECK(count_in_d() == 7, "the D variable does not start as its initialiser");
    collect_in_turn((intptr_t)self, 2);
    CHECK(count_in_d() == 8, "the D variable has lost its value");
    for (int i = 0; i < LANGUAGES; i++)
        check_held(batches[i], variables[i]);
    return batches[IN_D];
}

int main(void)
{
    expect_threads(2);
    pthread_t other = start(share, 1);
    share(NULL);
    check_reclaimed(join(other));
    return 0;
}
