/* Threads that have nothing to do with the heap.
 *
 * By default a collection holds every thread of the process still, and scans it. One that must keep
 * running, an audio thread say, can opt out. A runtime that is a guest in another's process can
 * leave all of its host's threads alone. */
#ifndef TAMIS_THREADS_H
#define TAMIS_THREADS_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Asks that collections stop and scan only the threads that have allocated, collected or
 * registered, as TAMIS_THREADS=known does. No other thread may use pointers to collected objects.
 * Call it before the collector initialises: later it changes nothing, and returns 0 if all threads
 * are being scanned. */
int tamis_scan_known_threads_only(void);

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
