// Where the program keeps pointers outside the heap, and how to hold it still to read them.
//
// This module knows nothing of marking. It reports ranges to a visitor, so that marking, the
// verifier and retention paths share one enumeration. A collection calls, in this order:
//
//   tam_roots_enter(f)            saves the caller's registers and freezes the module list; in f:
//     tam_lock(collector)         after which f may move to a stack of the collector's own
//     tam_world_stop()
//     (the program's roots callback, which may move stack bottoms)
//     tam_roots_visit()           any number of times
//     tam_world_has_stayed_still()
//     tam_roots_forget_dead_owners()
//     tam_world_resume()
//     tam_threads_reap()
#pragma once

#include "gc/os/base.h"

enum tam_root_sort {
    TAM_ROOT_STACK,     // Of a thread.
    TAM_ROOT_REGISTERS, // Of a thread.
    TAM_ROOT_COROUTINE, // Stack and saved registers.
    TAM_ROOT_TLS,       // ELF TLS.
    TAM_ROOT_KEY,       // Key values, start arguments and results not yet joined.
    TAM_ROOT_DATA,      // A module's data segment.
    TAM_ROOT_RANGE,     // From GC_add_roots.
    TAM_ROOT_POOL,      // The uncollected pool, emulated TLS and malloc included.
    TAM_ROOT_SORTS
};

struct tam_root {
    // Readable until the world resumes, unless it is a copy. Need not be aligned.
    const void *begin;
    const void *end;
    // If [begin, end) is a copy, valid only during the visit, the address it was copied from.
    const void *copied_from;
    // If not NULL, the range keeps objects alive only while this heap object is alive itself.
    // Such a range is never a copy.
    const void *owner;
    enum tam_root_sort sort;
    int thread_id;      // The kernel's number for the thread, or 0.
    const char *module; // The path of the module whose data or TLS this is, or NULL.
};

typedef void tam_root_visitor(const struct tam_root *root, void *context);

// Called once, with the collector lock held, on whichever thread first uses the collector.
void tam_roots_init(void);
// Its first step, which each system has its own version of.
void tam_roots_init_system(void);

// Runs `function` with the caller's registers and stack pointer saved as roots, while no module
// can be loaded or unloaded. The collector lock must not be held. Any number of threads may be
// waiting in here; such a thread is stopped and scanned like any other, unless it is internal.
void tam_roots_enter(void (*function)(void *), void *argument);

// Stops every other thread but the collector's own. Needs the collector lock. Returns false, with
// all threads running, if some thread or root cannot be seen; then nothing may be collected.
// The caller's signals, but those for faults, are held back until tam_roots_enter returns.
// `calls_program` says whether any of the program's functions may be called until the world
// resumes.
bool tam_world_stop(bool calls_program);
// Whether the caller's stop has failed only so that another thread can have the loader's lock. It
// must then return from tam_roots_enter, and try again.
bool tam_world_stop_gave_way(void);
void tam_world_resume(void);
// Whether no thread has run the program's code since the stop. If one may have, marking has to
// begin again. roots/threads/linux/absent.h says how that can happen.
bool tam_world_has_stayed_still(void);
// The parts of stopping and resuming that each system has its own version of.
bool tam_world_stop_system(bool calls_program);
void tam_world_resume_system(void);

// The program's threads, the caller included. Only while the world is stopped.
size_t tam_world_thread_count(void);

// Reports every root, but of the pool only malloc's part. Returns false if one could not be read
// after all.
bool tam_roots_visit(tam_root_visitor *visit, void *context);

// Call after all marking, that for finalization included, with the world still stopped. Coroutine
// stacks whose owner is dead stop being reported, and tam_threads_reap releases them.
void tam_roots_forget_dead_owners(bool (*is_live)(const void *owner));

// Whether the address is in a writable segment of a loaded module. No lock may be held.
bool tam_roots_is_module_data(const void *address);

// Around fork: `prepare` keeps other threads out of the loader's lock, then takes the collector
// lock; `parent` and `child` release both. In the child all other threads count as dead.
void tam_roots_fork_prepare(void);
void tam_roots_fork_parent(void);
void tam_roots_fork_child(void);
