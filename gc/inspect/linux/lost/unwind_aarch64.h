// What unwinding needs to know of AArch64. Registers have DWARF's numbers.
#pragma once

enum {
    TAM_DWARF_SP = 31,
    TAM_DWARF_FP = 29,
    // A frame record may lie anywhere in its frame, so it does not give the caller's stack pointer.
    TAM_RECORD_ENDS_FRAME = 0,
};

#define TAM_DWARF_CALLEE_SAVED 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
