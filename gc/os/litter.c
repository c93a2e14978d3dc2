#include "gc/os/litter.h"

#include "gc/os/bytes.h"

TAM_NOINLINE void *tam_wipe_frames(void *result)
{
    enum { PIECES = 3, PIECE_BYTES = 64 }; // A longer piece would get a slow string instruction.
    char dead[PIECES][PIECE_BYTES];
#pragma GCC unroll 3
    for (size_t i = 0; i < PIECES; i++)
        tam_wipe(dead[i], PIECE_BYTES);
    return result;
}

TAM_NOINLINE void *tam_wipe_deep_frames(void *result)
{
    char dead[1024];
    size_t bytes = sizeof dead;
    __asm__("" : "+r"(bytes)); // So that libc does it, for the same reason.
    // To keep the result in a register, it would have to save the program's.
    void *volatile kept = result;
    tam_wipe(dead, bytes);
    result = kept;
    kept = NULL;
    return result;
}
