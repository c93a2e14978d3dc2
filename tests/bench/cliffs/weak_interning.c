// Two threads intern values, each in a table of half a million weak slots, most of them
// short-lived.
#include "../workloads/bench.h"

enum { SLOTS = 500000, KEPT = SLOTS / 8, LOOKUPS = 4000000 };

static void *reveal(void *slot)
{
    GC_hidden_pointer hidden = *(GC_hidden_pointer *)slot;
    return hidden ? GC_REVEAL_POINTER(hidden) : NULL;
}

static void *intern_values(void *self)
{
    uint64_t seed = (uintptr_t)self;
    uintptr_t sum = 0;
    GC_hidden_pointer *slots =
        memset(GC_MALLOC_ATOMIC(SLOTS * sizeof *slots), 0, SLOTS * sizeof *slots);
    void **kept = GC_MALLOC(KEPT * sizeof *kept);
    for (int i = 0; i < LOOKUPS; i++) {
        uintptr_t key = next_random(&seed) % (1 + next_random(&seed) % SLOTS);
        uintptr_t *value = slots[key] ? GC_call_with_alloc_lock(reveal, &slots[key]) : NULL;
        if (!value) {
            value = GC_MALLOC(4 * sizeof *value);
            *value = key;
            slots[key] = GC_HIDE_POINTER(value);
            GC_GENERAL_REGISTER_DISAPPEARING_LINK((void **)&slots[key], value);
        }
        void **use = GC_MALLOC(48);
        *use = value;
        kept[next_random(&seed) % KEPT] = value;
        sum += *value;
    }
    GC_reachable_here(kept);
    return (void *)sum;
}

int main(void)
{
    GC_INIT();
    pthread_t other;
    pthread_create(&other, NULL, intern_values, (void *)1);
    uintptr_t mine = (uintptr_t)intern_values((void *)2);
    void *others;
    pthread_join(other, &others);
    return report(mine + (uintptr_t)others);
}
