// Part of roots/report.h.
#pragma once

// AddressSanitizer moves local variables to frames of its own, to which the real stack or a
// register points for as long as they are in use.
__attribute__((weak)) void *__asan_get_current_fake_stack(void);
__attribute__((weak)) void *__asan_addr_is_in_fake_stack(void *fake_stack, void *address,
                                                         void **begin, void **end);

// The calling thread's fake stack, or NULL. Safe in a signal handler.
TAM_INLINE void *tam_own_fake_stack(void)
{
    return tam_unlikely(__asan_get_current_fake_stack) ? __asan_get_current_fake_stack() : NULL;
}

TAM_INLINE bool tam_find_fake_frame(void *fake_stack, void *address, void **begin, void **end)
{
    return __asan_addr_is_in_fake_stack(fake_stack, address, begin, end);
}

TAM_INLINE bool tam_has_sanitizer(void)
{
    return __asan_get_current_fake_stack;
}
