#include "roots/stacks/linux/entry_frame.h"

enum { LINK_REGISTER = 30 };

const size_t tam_entry_return_bytes = 16;
const bool tam_saves_return_below_locals = true;

// Up to glibc 2.40 the context starts in the function, with the link register set. Later ones leave
// that zero, and start in a stub that calls the function within its first few instructions.
uintptr_t tam_entry_return_address(const ucontext_t *context)
{
    uintptr_t link = context->uc_mcontext.regs[LINK_REGISTER];
    return link ? link : context->uc_mcontext.pc;
}

// With pointer authentication the upper bits hold a signature. XPACLRI clears exactly those, and
// does nothing on a processor that signs nothing.
uintptr_t tam_return_address_mask(void)
{
    // Bit 55 tells user addresses from the kernel's, and is what the signature is replaced with.
    register uintptr_t link __asm__("x30") = (UINT64_C(1) << 55) - 1;
    __asm__("hint #7" : "+r"(link));
    return link;
}
