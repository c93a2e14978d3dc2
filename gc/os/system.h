// System calls, clocks and processors.
#pragma once

#include "gc/os/base.h"

#define TAM_NS_PER_MS UINT64_C(1000000)
#define TAM_NS_PER_S UINT64_C(1000000000)

// Makes a system call with up to six arguments, and returns its result or minus its error number.
// Unlike libc's wrappers it keeps errno and is no cancellation point. getpid and gettid never fail.
#define tam_syscall(...) TAM_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define TAM_SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                          \
    tam_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
long tam_syscall6(long number, long a, long b, long c, long d, long e, long f);

// Reads the start of a file and ends it with a zero byte. Returns false if it cannot be read.
bool tam_read_file(const char *path, char *text, size_t capacity);

// Monotonic.
uint64_t tam_now_ns(void);

// The processor time that the whole process has used.
uint64_t tam_process_cpu_ns(void);

// For the body of a spinning loop.
void tam_cpu_relax(void);
// Lets another thread have the processor.
void tam_os_yield(void);

// How many descriptors the process may have, and whether it has the one with this number.
size_t tam_os_descriptor_limit(void);
bool tam_os_descriptor_is_open(size_t number);

// Runs `function` with its stack pointer at `top`, which is 16-byte aligned.
void tam_call_on_stack(void (*function)(void *), void *argument, void *top);
