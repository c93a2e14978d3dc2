// The library's own _Thread_local variables, which are few and small. GCC calls this function for
// each access, and it keeps their values in the module's native TLS: so it allocates nothing, takes
// no lock, and works for as long as the thread runs any code.
#include "gc/os/message.h"

#include <string.h>

// As GCC emits it for each variable.
struct control {
    size_t bytes;
    size_t alignment;
    size_t place; // In words. 0 until the first access by any thread.
    const void *initial;
};

enum { WORDS = 64 };

// Before each value, a word says whether this thread has initialised it.
static TAM_HOT_THREAD_LOCAL tam_word values[WORDS];
// Atomic. At the first word of each variable that has a place, and NULL from there to the next.
static const struct control *owners[WORDS];

static size_t words_for(const struct control *control)
{
    return 1 + tam_align_up(control->bytes, sizeof *values) / sizeof *values;
}

// Threads that race to place a variable all find the same place.
static size_t place_of(struct control *control)
{
    for (size_t word = 0;;) {
        tam_check(word + words_for(control) <= WORDS && control->alignment <= sizeof *values);
        const struct control *owner = NULL;
        if (__atomic_compare_exchange_n(&owners[word], &owner, control, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) ||
            owner == control) {
            __atomic_store_n(&control->place, word + 1, __ATOMIC_RELAXED);
            return word + 1;
        }
        word += words_for(owner);
    }
}

static TAM_COLD void *first_access(struct control *control)
{
    tam_word *value = &TAM_OWN(values)[place_of(control)];
    if (!value[-1] && control->initial)
        memcpy(value, control->initial, control->bytes);
    value[-1] = true;
    return value;
}

void *tam_thread_local_address(void *control)
{
    size_t place = __atomic_load_n(&((struct control *)control)->place, __ATOMIC_RELAXED);
    tam_word *value = &TAM_OWN(values)[place];
    return tam_likely(place && value[-1]) ? value : first_access(control);
}
