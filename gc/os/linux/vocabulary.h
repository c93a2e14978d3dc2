// Part of gc/os/base.h.
#pragma once

#include <pthread.h>

#define TAM_HIDDEN __attribute__((visibility("hidden")))
#define TAM_PRINTF(at, first) __attribute__((format(printf, at, first)))

#define TAM_HOT_THREAD_LOCAL _Thread_local
#define TAM_OWN(variable) (variable)

TAM_INLINE const void *tam_thread_token(void)
{
    return (const void *)pthread_self();
}

// Makes a system call with up to six arguments, and returns its result or minus its error number.
// Unlike libc's wrappers it keeps errno and is no cancellation point. getpid and gettid never fail.
#define tam_syscall(...) TAM_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define TAM_SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                          \
    tam_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
long tam_syscall6(long number, long a, long b, long c, long d, long e, long f);

// Reads the start of a file and ends it with a zero byte. Returns false if it cannot be read.
bool tam_read_file(const char *path, char *text, size_t capacity);
