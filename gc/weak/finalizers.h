// Finalizers: registered, then ready once their object is unreachable, then run.
// Needs the collector lock, except where noted.
#pragma once

#include "gc/heap/object.h"
#include "gc/os/table.h"

// What a finalizable object's pointers mean for the finalizers of the objects they lead to.
enum tam_order {
    TAM_ORDER_STRICT,      // Those wait until this one has run.
    TAM_ORDER_IGNORE_SELF, // The same, but the object does not wait for itself.
    TAM_ORDER_NONE,        // Nothing.
    TAM_ORDER_LAST,        // Strict, and it also waits for objects of TAM_ORDER_NONE.
};

struct tam_finalizer {
    GC_finalization_proc function; // NULL for none.
    void *data;
};

// The key is the pointer that was registered, and the tag its order.
struct tam_finalizable {
    struct tam_entry entry;
    struct tam_finalizer finalizer;
};

extern TAM_HIDDEN struct tam_table tam_finalizables;
extern TAM_HIDDEN size_t tam_finalizers_queued;
// The last collection found dead objects that have to wait for others to be finalized first.
extern TAM_HIDDEN bool tam_finalizers_in_line;
// About how many bytes it kept only for finalizers. All go under the one that most of those are.
extern TAM_HIDDEN struct tam_retention {
    size_t queued;
    size_t in_line; // The next collection will mark most of these again.
} tam_finalizers_retained;
extern TAM_HIDDEN GC_await_finalize_proc tam_finalizers_await;

// Exchanges the object's finalizer with *finalizer. False if memory is exhausted.
bool tam_finalizers_swap(void *object, enum tam_order order, struct tam_finalizer *finalizer);

// For tam_table_presettle.
bool tam_finalizers_presettle(void *entry);
void tam_finalizers_mark_roots(bool unsettled_only);
void tam_finalizers_enqueue_dead(void);
// Makes every finalizer ready, and returns false if there was none.
bool tam_finalizers_enqueue_all(void);
// Tells the program's callback of the objects that have become ready.
void tam_finalizers_announce(void);
// Removes those that were registered for an address in this aligned word.
void tam_finalizers_forget(const void *word);
size_t tam_finalizers_bytes(void);

// How many are waiting to be run. Needs no lock.
TAM_INLINE size_t tam_finalizers_ready(void)
{
    return __atomic_load_n(&tam_finalizers_queued, __ATOMIC_RELAXED);
}

// The lock must not be held. Returns how many ran.
size_t tam_finalizers_run(size_t most);
