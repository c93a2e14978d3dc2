// Just enough of the processor's instructions to follow a value back through them.
// Registers are numbered as the processor numbers them.
#pragma once

#include "gc/os/base.h"

#include <ucontext.h>

enum tam_effect {
    TAM_COMPUTES, // Leaves something unknown in the registers that it writes.
    TAM_COPIES,   // The register that it writes gets its operand.
    TAM_BRANCHES, // May go to its operand.
    TAM_JUMPS,    // Goes there. That is 0 if it is unknown, as for a return.
    TAM_CALLS,
    TAM_PADS,
};

// Its operand is `value`, plus the register `source` if it has one, or else what is in memory
// there.
struct tam_instruction {
    long value;
    int stack_change;
    uint32_t writes; // A bit for each register. The stack pointer's is for an unknown change.
    enum tam_effect effect : 8;
    uint8_t bytes;
    uint8_t source;
    bool has_source;
    bool in_memory;
    bool narrow;       // The result has 32 bits, which are extended with zeros
    bool extends_sign; // or with its sign.
};

// Decoding may read this far past the start of an instruction.
enum { TAM_DECODING_REACH = 32 };

extern TAM_HIDDEN const struct tam_registers {
    int stack_pointer;
    int frame_pointer;
    int link;              // Holds a function's return address. -1 if that is on the stack.
    int result;            // Of a system call.
    uint32_t lost_in_call; // What a system call overwrites.
} tam_registers;

uintptr_t tam_register_value(const ucontext_t *context, int number);

// An instruction that is not understood writes every register.
struct tam_instruction tam_decode(uintptr_t address);
