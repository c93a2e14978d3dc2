#include "gc/heap/kinds.h"

#include "gc/os/memory.h"
#include "gc/os/message.h"

struct tam_kind *tam_kinds;
unsigned tam_kind_count;

bool tam_kinds_init(void)
{
    if (tam_kinds)
        return true;
    tam_kinds = tam_os_map(TAM_MAX_KINDS * sizeof *tam_kinds);
    if (!tam_kinds)
        return false;
    tam_kinds[TAM_KIND_SCANNED] = (struct tam_kind){.adds_size = true, .cleared = true};
    tam_kinds[TAM_KIND_UNCOLLECTABLE_SCANNED] =
        (struct tam_kind){.adds_size = true, .cleared = true, .uncollectable = true};
    tam_kinds[TAM_KIND_UNCOLLECTABLE_LEAF] = (struct tam_kind){.uncollectable = true};
    // Its real descriptor is in the cell's last word.
    tam_kinds[TAM_KIND_TYPED] = (struct tam_kind){
        .descriptor = -sizeof(GC_word) | GC_DS_PER_OBJECT, .adds_size = true, .cleared = true};
    tam_kind_count = TAM_BUILT_IN_KINDS;
    return true;
}

unsigned tam_kind_add(GC_word descriptor, bool adds_size, bool cleared)
{
    tam_assert_held(&tam_collector_lock);
    if (!tam_kinds_init())
        tam_fatal("GC_new_kind: out of memory");
    if (tam_kind_count == TAM_MAX_KINDS)
        tam_fatal("GC_new_kind: there can be at most %d kinds", TAM_MAX_KINDS);
    // A descriptor must never be applied to a dead object's contents.
    tam_kinds[tam_kind_count] = (struct tam_kind){
        .descriptor = descriptor,
        .adds_size = adds_size,
        .cleared = cleared || adds_size || descriptor != GC_DS_LENGTH,
    };
    return tam_kind_count++;
}
