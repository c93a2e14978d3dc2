// Stands in for libc's `syscall`, through which the library makes its own calls. One file of a
// program that is linked with -rdynamic includes this, and defines `error_for_call`.
#pragma once

#include "system.h"

// The error with which this call is to fail now, or 0 to have it made. The arguments may be
// changed.
static int error_for_call(long number, long arguments[6]);

long syscall(long number, ...)
{
    static long (*real)(long, ...);
    long arguments[6];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < 6; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    int error = error_for_call(number, arguments);
    if (error) {
        errno = error;
        return -1;
    }
    if (!real)
        real = symbol(RTLD_NEXT, "syscall");
    return real(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                arguments[5]);
}
