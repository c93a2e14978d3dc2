// What the shared tests use of POSIX and MinGW lacks. It is included before every test's source.
#pragma once

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <string.h>

#define flockfile _lock_file
#define setenv(name, value, replaces) _putenv_s(name, value)
#define pipe(ends) _pipe(ends, 1 << 16, _O_BINARY)

static inline void explicit_bzero(void *to, size_t bytes)
{
    memset(to, 0, bytes);
    __asm__ volatile("" : : "r"(to) : "memory");
}
