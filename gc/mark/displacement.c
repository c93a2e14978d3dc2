#include "gc/mark/displacement.h"

#include "gc/os/message.h"

uint64_t tam_displacements[(TAM_MAX_DISPLACEMENT + 1) / 64] = {1};

void tam_displacement_register(size_t offset)
{
    tam_assert_held(&tam_collector_lock);
    if (offset > TAM_MAX_DISPLACEMENT)
        tam_fatal("GC_register_displacement(%zu): a displacement can be at most %d", offset,
                  TAM_MAX_DISPLACEMENT);
    tam_displacements[offset / 64] |= UINT64_C(1) << offset % 64;
}
