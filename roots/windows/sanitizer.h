// Part of roots/report.h. MinGW's GCC has no AddressSanitizer, and so no thread has a fake stack.
#pragma once

TAM_INLINE void *tam_own_fake_stack(void)
{
    return NULL;
}

TAM_INLINE bool tam_find_fake_frame(void *fake_stack, void *address, void **begin, void **end)
{
    (void)fake_stack, (void)address, (void)begin, (void)end;
    return false;
}

TAM_INLINE bool tam_has_sanitizer(void)
{
    return false;
}
