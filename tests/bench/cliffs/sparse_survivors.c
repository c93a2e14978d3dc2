// A load of 512 MiB of which one record in 100 is kept, followed by short-lived work.
#include "../workloads/bench.h"

enum { RECORDS = 1 << 24, TEMPORARIES = 100000000 };

typedef struct Record {
    struct Record *next;
    uint64_t value[2];
} Record;

static Record *volatile kept;

static __attribute__((noinline)) void load_and_filter(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Record *record = GC_NEW(Record);
        *record = (Record){kept, {i}};
        kept = record;
    }
    for (Record *record = kept, *next, *last = kept; record; record = next) {
        next = record->next;
        record->next = NULL;
        if (record != last && record->value[0] % 100 == 0)
            last = last->next = record;
    }
}

int main(void)
{
    GC_INIT();
    load_and_filter(RECORDS);
    uint64_t sum = 0;
    for (long i = 0; i < TEMPORARIES; i++) {
        Record *volatile temporary = GC_NEW(Record);
        temporary->value[0] = i;
        sum += temporary->value[0];
    }
    for (Record *record = kept; record; record = record->next)
        sum += record->value[0];
    return report(sum);
}
