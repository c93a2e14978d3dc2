// The pointer mask and shift.
#include "gc/heap/tags.h"
#include "gc/api/accessors.h"
#include "gc/cycle/cycle.h"
#include "gc/process/fork.h"

#include <gc/gc_mark.h>

static void set_tags(const char *call, uintptr_t mask, unsigned shift)
{
    tam_fork_catch_up();
    TAM_LOCK_SCOPE();
    tam_cycle_abandon(); // What is marked was marked by the old rule.
    TAM_HEAP_LOCK_SCOPE();
    tam_tags = (struct tam_tags){mask != UINTPTR_MAX || shift, shift, mask};
    if (!tam_space.bytes)
        return;
    if (!tam_space_is_within(tam_tags_reach()))
        tam_fatal("%s: the heap is already at %p, which such a pointer cannot reach; set the mask "
                  "and the shift before GC_INIT and the first allocation",
                  call, (void *)tam_space.base);
    tam_space_publish_bounds();
}

void GC_set_pointer_mask(GC_word mask)
{
    if (!mask)
        tam_fatal("GC_set_pointer_mask: a mask of 0 leaves no address");
    set_tags(__func__, mask, tam_tags.shift);
}

void GC_set_pointer_shift(unsigned shift)
{
    if (shift >= 8 * sizeof(GC_word))
        tam_fatal("GC_set_pointer_shift: %u is not less than the bits of a word", shift);
    set_tags(__func__, tam_tags.mask, shift);
}

TAM_GETTER(GC_word, pointer_mask, tam_tags.mask)
TAM_GETTER(unsigned, pointer_shift, tam_tags.shift)
