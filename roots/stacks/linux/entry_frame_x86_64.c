#include "roots/stacks/linux/entry_frame.h"

const size_t tam_entry_return_bytes = 1;
const bool tam_saves_return_below_locals = false;

uintptr_t tam_entry_return_address(const ucontext_t *context)
{
    return *(const tam_word *)context->uc_mcontext.gregs[REG_RSP];
}

uintptr_t tam_return_address_mask(void)
{
    return UINTPTR_MAX;
}
