// A check that works anywhere: in any thread, a forked child, a helper program or a module.
//
// The support headers but process.h need no linking, and compile as C and as C++.
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <unistd.h>

// Never inlined, so that the function's pointers die with its frame.
#define OUTLINE static __attribute__((noinline, unused))
#define CHECK(condition, ...) ((condition) ? (void)0 : fail(__VA_ARGS__))
#define MIB ((size_t)1 << 20)

// On Windows, GCC takes printf's formats to be those of msvcrt, and not C99's.
#ifdef _WIN32
#define PRINTF_FORMAT __MINGW_PRINTF_FORMAT
#else
#define PRINTF_FORMAT printf
#endif

// Prints a line and ends the process with status 1.
__attribute__((noreturn, format(PRINTF_FORMAT, 1, 2))) OUTLINE void fail(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    flockfile(stderr);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
    fflush(stderr);
    _exit(1);
}
