// What depends on the C library: thread descriptors (libc_*.c), ELF TLS (tls_*.c) and the loader
// (loader_*.c). Other threads' state is read from outside, never written, and without calling libc.
#pragma once

#include "roots/modules/linux/modules.h"
#include "roots/threads/thread.h"

// A signal that libc keeps for itself, and so never lets a thread block or wait for.
extern TAM_HIDDEN const int tam_libc_signal;
// The one that pthread_cancel sends.
extern TAM_HIDDEN const int tam_libc_cancel_signal;

// Learns libc's layout from the calling thread. Each returns what is amiss, or NULL, and the
// second needs the first to have succeeded.
const char *tam_libc_init(void);
const char *tam_tls_init(void);

// libc's own pthread_create.
int tam_libc_create_thread(pthread_t *handle, const pthread_attr_t *attributes,
                           void *(*function)(void *), void *argument);
// What libc takes from a new thread's stack for TLS.
size_t tam_libc_stack_overhead(void);

// Finds the stack of a thread that cannot exit meanwhile. False for the stack that the kernel made.
bool tam_libc_find_stack(pthread_t handle, struct tam_stack_bounds *stack);

// Searches above a sleeping thread's stack pointer for its descriptor. 0 if it is not there.
pthread_t tam_libc_find_thread(const char *sp, int id);

// Whether tam_libc_list_threads sees every running thread, and also those that await a join.
bool tam_libc_lists_running_threads(void);
bool tam_libc_lists_finished_threads(void);

// Something that changes whenever a thread is added to libc's list, unless it is removed again.
// Stores it and returns true, or returns false if libc has no such thing.
bool tam_libc_newest_threads(uintptr_t newest[2]);

struct tam_listed_thread {
    pthread_t handle;
    int id;            // 0 if it has finished or has yet to start.
    bool stays_mapped; // Its descriptor can be read directly until the world resumes.
};

// Walks libc's own list of threads, and calls `found` for each that has no record. `is_still` says
// that no thread can change the list. Returns false if `found` did, or if the list changed.
bool tam_libc_list_threads(bool (*found)(struct tam_listed_thread thread), bool is_still);

// libc's lock on that list, which every pthread_create takes. Holding it keeps the threads that a
// stop leaves running from starting others. The first says whether the lock can be found.
bool tam_libc_can_lock_threads(void);
bool tam_libc_try_lock_threads(void);
void tam_libc_unlock_threads(void);
// With that lock: whether a listed thread that is not running could be about to start.
bool tam_libc_may_be_starting(pthread_t handle);
// Whether the caller is known to be on its way out, so that a new key may get no destructor.
bool tam_libc_is_exiting(void);

// Whether the descriptor of a thread that is gone may still hold a result.
bool tam_libc_may_await_join(pthread_t handle);

// Key values, start argument and result of a held thread.
void tam_libc_report_keys(const struct tam_visit *visit, pthread_t handle);
// Calls `visit` for each of its keys whose value is not NULL.
void tam_libc_visit_keys(pthread_t handle, void (*visit)(long key, uintptr_t value, void *context),
                         void *context);
// Start argument and result of a thread that is not running.
void tam_libc_report_result(tam_reporter *report, const struct tam_visit *visit, pthread_t handle);

// Runs `function`, and also `on_longjmp` if libc can tell that a longjmp left it.
extern TAM_HIDDEN const bool tam_libc_sees_longjmp;
void *tam_libc_call_noticing_longjmp(void *(*function)(void *), void *argument,
                                     void (*on_longjmp)(void *));

// Finds where each module's TLS is, with the world stopped. False if some thread's cannot be read.
bool tam_tls_prepare(void);
bool tam_tls_report(const struct tam_visit *visit, struct tam_thread *thread);

// Runs `function` while no module can be unmapped.
void tam_loader_freeze(void (*function)(void *), void *argument);
// Whether the modules are sure to be the `listed` ones still, though the loader's counters moved.
bool tam_loader_has_only(size_t listed);
// Whether the caller is in a dl_iterate_phdr callback, and may be holding up a dlopen.
bool tam_loader_is_held_by_caller(void);
// Whether a thread may be waiting for that lock.
bool tam_loader_is_wanted(void);
// Frees the loader's lock if its holder did not survive the fork, and says whether it did so.
// The parent must have asked the question above.
bool tam_loader_after_fork(void);
