// The few instructions in which a thread dozes: they open its signals, make a system call, and
// block all signals again, without moving the stack pointer.
//
// The kernel puts a signal's frame just below the stack pointer or at the top of the alternate
// stack. So a pattern in those two places, the canary, shows that no handler has run.
#pragma once

#include "roots/threads/linux/context.h"

// Results that no system call gives.
#define TAM_UNMADE (-4097)  // The call is still to be made.
#define TAM_HANDLED (-4098) // A handler ran before it could be.

enum { TAM_CANARY_WORDS = 16 };

TAM_INLINE bool tam_canary_has(const tam_word *canary, uint64_t pattern)
{
    uint64_t changes = 0;
    for (size_t word = 0; word < TAM_CANARY_WORDS; word++)
        changes |= __atomic_load_n(&canary[word], __ATOMIC_RELAXED) ^ pattern;
    return changes == 0;
}

// The assembly knows these offsets.
struct tam_stub {
    // Stays first in every version, since any copy of Tamis may call it. See tam_stub_in_context.
    // With no context it only notes that a stop has come.
    void (*take_back)(struct tam_stub *stub, const ucontext_t *context);
    struct tam_call call;
    uintptr_t site; // A system call instruction followed by a return.
    uint64_t open_mask;
    uint64_t closed_mask;
    uint64_t pattern;
    tam_word *canaries[2];
    char *sp;
    char *frame;             // Set by tam_stub_run.
    uint64_t *shown_pattern; // Where stops look for it.
    bool stopped;            // A stop has ended the call.
    bool was_set_up_again;   // A stop has had the kernel take the call back to its start.
};
static_assert(offsetof(struct tam_stub, frame) == 120, "the assembly has the same layout");

// Needs all signals blocked. Uses up to TAM_STUB_FRAME_BYTES of the caller's stack before it moves
// to stub->sp.
enum { TAM_STUB_FRAME_BYTES = 256 };
TAM_HIDDEN long tam_stub_run(struct tam_stub *stub);
// Makes tam_stub_run return. For a handler that has interrupted it, and has all signals blocked.
TAM_HIDDEN __attribute__((noreturn)) void tam_stub_abandon(struct tam_stub *stub, long result);

// The stub that this context is running, if any. It may belong to another copy of Tamis.
struct tam_stub *tam_stub_in_context(const ucontext_t *context);
// What the stub would return if it made no further call.
long tam_stub_result_so_far(const ucontext_t *context);

// The stub's code, the place in it that its call returns to, and a site of its own.
extern TAM_HIDDEN const char tam_stub_end[], tam_stub_returned[], tam_stub_site[];

// Whether the instruction after the system call at `site` is a return.
bool tam_returns_after(uintptr_t site);
// Whether the processor checks return addresses, and so would refuse tam_stub_abandon.
bool tam_has_shadow_stack(void);
