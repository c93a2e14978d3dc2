/* Threads that have nothing to do with the heap.
 *
 * Each collection stops every thread with a signal, which makes calls such as poll and nanosleep
 * fail with EINTR. A thread that must not be disturbed, an audio thread say, can opt out. */
#ifndef TAMIS_THREADS_H
#define TAMIS_THREADS_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* From now on collections neither interrupt the calling thread nor scan its stack and registers.
 * It must not allocate, or use pointers to collected objects, except inside
 * GC_call_with_gc_active. Its TLS and key values remain roots. */
void tamis_thread_opt_out(void);

/* Undoes that, after waiting for any collection in progress. So does the thread's exit. */
void tamis_thread_opt_in(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
