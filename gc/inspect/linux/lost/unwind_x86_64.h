// What unwinding needs to know of x86-64. Registers have DWARF's numbers.
#pragma once

enum {
    TAM_DWARF_SP = 7,
    TAM_DWARF_FP = 6,
    // A frame record lies just below its caller's stack pointer.
    TAM_RECORD_ENDS_FRAME = 1,
};

#define TAM_DWARF_CALLEE_SAVED 3, 6, 12, 13, 14, 15
