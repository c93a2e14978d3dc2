// Part of gc/os/base.h.
#pragma once

#include <errno.h>
#include <stdio.h>

#define TAM_HIDDEN
#define TAM_PRINTF(at, first) __attribute__((format(__MINGW_PRINTF_FORMAT, at, first)))

// GCC emulates all thread-local variables here, and the library's own cannot rest on the runtime
// that it provides. This sends their accesses to gc/os/windows/thread_local.c.
void *__emutls_get_address(void *control) __asm__("tam_thread_local_address");

// The C library's errno does not last as long as its thread: see gc/os/windows/errno.c.
int *tam_errno_place(void);
#undef errno
#define errno (*tam_errno_place())

// These are placed in the module's native TLS section by hand, and reached without a call.
// The linker sorts the parts of that section by name, and ends it at .tls$ZZZ.
#define TAM_HOT_THREAD_LOCAL __attribute__((section(".tls$TAMIS")))
#define TAM_OWN(variable) (*(__typeof__(variable) *)tam_own_instance(&(variable)))

// From MinGW's start-up code: the module's place in each thread's table, and its TLS template.
extern unsigned long _tls_index;
extern char *_tls_start;

TAM_INLINE void *tam_own_instance(void *in_template)
{
    char **blocks;
    __asm__("mov %%gs:0x58, %0" : "=r"(blocks));
    return blocks[_tls_index] + ((uintptr_t)in_template - (uintptr_t)&_tls_start);
}

// Has the loader call function(module, reason, reserved) on each thread as that starts and exits,
// whether the library is a DLL or part of another module. A module's hooks run in the order of
// `rank`, among those of MinGW, which are from "B" to "F".
#define TAM_LOADER_HOOK(function, rank)                                                            \
    __attribute__((section(".CRT$XL" rank),                                                        \
                   used)) static __typeof__(function) *const function##_hook = function

// The thread's environment block.
TAM_INLINE const void *tam_thread_token(void)
{
    const void *block;
    __asm__ volatile("mov %%gs:0x30, %0" : "=r"(block));
    return block;
}
