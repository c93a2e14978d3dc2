#include "gc/mark/displacement.h"

#include "gc/os/message.h"

int GC_all_interior_pointers = 1;

uint64_t tam_displacements[(TAM_MAX_DISPLACEMENT + 1) / 64] = {1};

void tam_displacement_register(size_t offset)
{
    if (offset > TAM_MAX_DISPLACEMENT)
        tam_fatal("GC_register_displacement(%zu): a displacement can be at most %d", offset,
                  TAM_MAX_DISPLACEMENT);
    tam_displacements[offset / 64] |= UINT64_C(1) << offset % 64;
}
