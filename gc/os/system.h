// Threads, clocks and processors.
#pragma once

#include "gc/os/base.h"

#define TAM_NS_PER_MS UINT64_C(1000000)
#define TAM_NS_PER_S UINT64_C(1000000000)

// The system's number for the calling thread.
int tam_os_thread_id(void);
// The name that the program has given one of its threads. Empty if there is none.
void tam_os_thread_name(int id, char *name, size_t capacity);

// Keeps the calling thread from being cancelled, until the result is passed to the second.
int tam_os_defer_cancellation(void);
void tam_os_restore_cancellation(int state);

// Monotonic.
uint64_t tam_now_ns(void);

// The processor time that the whole process has used.
uint64_t tam_process_cpu_ns(void);

// For the body of a spinning loop.
void tam_cpu_relax(void);
// Lets another thread have the processor.
void tam_os_yield(void);
// The number of the processor that the calling thread is on, or -1.
int tam_os_processor(void);

// How many descriptors the process may have, and whether it has the one with this number.
size_t tam_os_descriptor_limit(void);
bool tam_os_descriptor_is_open(size_t number);

// Runs `function` with its stack pointer at `top`, which is from tam_os_map_stack.
void tam_call_on_stack(void (*function)(void *), void *argument, void *top);
