// The size in demand changes from phase to phase, and 2% of each phase survives.
#include "../workloads/bench.h"

enum { PHASES = 40, PHASE_BYTES = 48 << 20 };

struct record {
    struct record *next;
    uint64_t value;
};

int main(void)
{
    GC_INIT();
    struct record *survivors = NULL;
    uint64_t seed = 14, total = 0;
    for (int phase = 0; phase < PHASES; phase++) {
        size_t bytes = 24 + phase * 37 % 700;
        struct record *others = NULL;
        for (size_t i = 0; i < PHASE_BYTES / (bytes + 16); i++) {
            struct record *record = GC_MALLOC(bytes);
            record->value = i;
            if (next_random(&seed) % 50)
                record->next = others, others = record;
            else
                record->next = survivors, survivors = record;
        }
        total += others ? others->value : 0;
    }
    for (struct record *record = survivors; record; record = record->next)
        total += record->value;
    return report(total);
}
