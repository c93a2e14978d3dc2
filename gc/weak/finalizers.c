#include "gc/weak/finalizers.h"

#include "gc/mark/await.h"
#include "gc/mark/mark.h"
#include "gc/os/lock.h"
#include "gc/os/message.h"
#include "gc/weak/places.h"
#include "gc/weak/retained.h"
#include "gc/weak/share.h"

#include <string.h>

// An order of its own, for an entry that has been queued and is about to be dropped.
enum { QUEUED = TAM_ORDER_LAST + 1 };
// Within a pause, this is added to the order of an object that the program can reach.
enum { REACHABLE = 0x100 };

struct call {
    void *object;
    struct tam_finalizer finalizer;
};

struct tam_table tam_finalizables = {.entry_bytes = sizeof(struct tam_finalizable)};
GC_await_finalize_proc tam_finalizers_await;
size_t tam_finalizers_queued;
bool tam_finalizers_in_line;
struct tam_retention tam_finalizers_retained;

// Calls before `next_call` have been started, and those before `announced` reported.
static TAM_VECTOR(struct call) calls;
static size_t next_call;
static size_t announced;

// An object that waits for itself. The warning waits too, until threads have resumed.
static GC_hidden_pointer hidden_cycle;

static void note_queue(void)
{
    __atomic_store_n(&tam_finalizers_queued, calls.count - next_call, __ATOMIC_RELAXED);
}

bool tam_finalizers_swap(void *object, enum tam_order order, struct tam_finalizer *finalizer)
{
    tam_assert_held(&tam_collector_lock);
    struct tam_finalizer wanted = *finalizer;
    struct tam_finalizable *old = tam_table_find(&tam_finalizables, (uintptr_t)object);
    *finalizer = old ? old->finalizer : (struct tam_finalizer){0};
    if (wanted.function && tam_space_contains(object)) {
        // A changed entry is added anew, so that it is not settled. This may move the old one.
        struct tam_finalizable *added =
            tam_places_note(object) ? tam_table_add(&tam_finalizables, (uintptr_t)object) : NULL;
        if (!added)
            return false;
        added->entry.tag = order;
        added->finalizer = wanted;
        old = old ? tam_table_find_older(&tam_finalizables, added) : NULL;
    }
    if (old)
        tam_table_remove(&tam_finalizables, old);
    return true;
}

static void mark_calls_from(size_t first)
{
    for (size_t i = first; i < calls.count; i++) {
        tam_mark_pointer(calls.items[i].object);
        tam_mark_pointer(calls.items[i].finalizer.data);
    }
}

bool tam_finalizers_presettle(void *entry)
{
    const struct tam_finalizable *finalizable = entry;
    tam_mark_pointer(finalizable->finalizer.data);
    return tam_survives((const void *)finalizable->entry.key);
}

void tam_finalizers_mark_roots(bool unsettled_only)
{
    TAM_FOR_EACH_ENTRY (struct tam_finalizable, each, &tam_finalizables, unsettled_only)
        if (each->finalizer.data)
            tam_mark_pointer(each->finalizer.data);
    mark_calls_from(next_call);
}

static bool is_awaited(struct tam_object object)
{
    return tam_state_sort(tam_state_load(object.begin)) == TAM_SORT_AWAITED;
}

static void push_what_must_wait(struct tam_object object, enum tam_order order)
{
    bool hides_self = order == TAM_ORDER_IGNORE_SELF;
    if (hides_self)
        tam_mark_set(object, true);
    tam_mark_referents(object);
    if (hides_self)
        tam_mark_set(object, false);
}

// With no other marking under way, this can tell whether the object leads to itself.
static void mark_what_must_wait_alone(struct tam_object object, enum tam_order order)
{
    tam_mark_drain();
    if (tam_survives(object.begin))
        return;
    push_what_must_wait(object, order);
    tam_mark_drain();
    if (tam_survives(object.begin)) {
        hidden_cycle = GC_HIDE_POINTER(object.begin);
    } else if (is_awaited(object)) {
        // A coroutine's stack is part of its owner, and nearly always leads back to it.
        tam_mark_set(object, true);
        tam_await_mark_owned_ranges(object);
        tam_mark_drain();
        tam_mark_set(tam_object_starting_at(object.begin), false);
    }
}

// Without memory for the call, the object stays registered and waits for another collection.
static void enqueue(struct tam_finalizable *finalizable)
{
    struct call call = {(void *)finalizable->entry.key, finalizable->finalizer};
    if (tam_vector_push(&calls, call))
        finalizable->entry.tag = QUEUED;
    else
        tam_mark_pointer(call.object);
}

static bool is_dead(const struct tam_finalizable *finalizable)
{
    return finalizable->entry.tag < QUEUED && !tam_survives((const void *)finalizable->entry.key);
}

// Nothing has touched the dead objects for a long time, so each is fetched ahead, and many are
// traced together. One in a cycle stays in the table and so comes to be among the first, which go
// alone.
static void mark_all_that_must_wait(void)
{
    enum { ENTRIES_AHEAD = 8, FIRST_ALONE = 64, TOGETHER = 256 };
    size_t count = 0;
    const struct tam_finalizable *end = tam_table_at(&tam_finalizables, tam_finalizables.length);
    TAM_FOR_EACH_ENTRY (struct tam_finalizable, each, &tam_finalizables, true) {
        if (end - each > ENTRIES_AHEAD && !(each[ENTRIES_AHEAD].entry.tag & REACHABLE))
            __builtin_prefetch((const void *)each[ENTRIES_AHEAD].entry.key);
        if (each->entry.tag == TAM_ORDER_NONE || !is_dead(each))
            continue;
        struct tam_object object = tam_object_at((const void *)each->entry.key);
        if (!object.begin)
            continue;
        if (++count <= FIRST_ALONE || is_awaited(object))
            mark_what_must_wait_alone(object, each->entry.tag);
        else
            push_what_must_wait(object, each->entry.tag);
        if (count % TOGETHER == 0)
            tam_mark_drain();
    }
    tam_mark_drain();
}

static void note_if_reachable(void *finalizable)
{
    if (!is_dead(finalizable))
        ((struct tam_entry *)finalizable)->tag |= REACHABLE;
}

static bool stays_registered(void *finalizable)
{
    return (((struct tam_entry *)finalizable)->tag &= ~(uint32_t)REACHABLE) != QUEUED;
}

static void reclaim_started_calls(void)
{
    if (next_call < calls.count / 2 || next_call == 0)
        return;
    calls.count -= next_call;
    memmove(calls.items, calls.items + next_call, calls.count * sizeof *calls.items);
    announced = tam_saturating_sub(announced, next_call);
    next_call = 0;
}

// All that are dead are queued before any is marked, so that none holds another back.
static void enqueue_dead(bool last)
{
    size_t first = calls.count;
    TAM_FOR_EACH_ENTRY (struct tam_finalizable, each, &tam_finalizables, true)
        if ((each->entry.tag == TAM_ORDER_LAST) == last && is_dead(each))
            enqueue(each);
    mark_calls_from(first);
    tam_mark_drain();
}

// A finalizer's data is kept until it has run, so the data's own finalizer is next in line.
static bool any_data_is_finalizable(size_t first)
{
    for (size_t i = first; i < calls.count; i++) {
        const void *data = calls.items[i].finalizer.data;
        if (tam_space_contains(data) && tam_table_find(&tam_finalizables, (uintptr_t)data))
            return true;
    }
    return false;
}

void tam_finalizers_enqueue_dead(void)
{
    bool any_last = false;
    bool any_ordered = false;
    size_t dead = 0;
    reclaim_started_calls();
    tam_weak_share_pass(&tam_finalizables, note_if_reachable);
    TAM_FOR_EACH_ENTRY (struct tam_finalizable, each, &tam_finalizables, true) {
        if (each->entry.tag & REACHABLE)
            continue;
        any_last |= each->entry.tag == TAM_ORDER_LAST;
        any_ordered |= each->entry.tag != TAM_ORDER_NONE;
        dead++;
    }
    if (dead)
        tam_retained_begin();
    if (any_ordered)
        mark_all_that_must_wait();
    size_t first = calls.count;
    enqueue_dead(false);
    if (any_last)
        enqueue_dead(true);
    tam_table_retain(&tam_finalizables, stays_registered);
    tam_finalizers_in_line =
        calls.count > first && (calls.count - first < dead || any_data_is_finalizable(first));
    size_t retained = dead ? tam_retained_end() : 0;
    tam_finalizers_retained = calls.count - first > dead / 2
                                  ? (struct tam_retention){.queued = retained}
                                  : (struct tam_retention){.in_line = retained};
    tam_vector_trim(&calls);
}

bool tam_finalizers_enqueue_all(void)
{
    if (!tam_vector_reserve(&calls, calls.count + tam_table_count(&tam_finalizables)))
        return false;
    TAM_FOR_EACH_ENTRY (struct tam_finalizable, each, &tam_finalizables, false)
        enqueue(each);
    tam_table_clear(&tam_finalizables);
    tam_finalizers_announce();
    return tam_finalizers_ready() > 0;
}

void tam_finalizers_announce(void)
{
    static bool warned;
    if (hidden_cycle && !warned) {
        warned = true;
        tam_warn("the finalizer of %#" PRIxPTR " cannot run, as the object can reach itself",
                 GC_REVEAL_POINTER(hidden_cycle));
    }
    for (; tam_finalizers_await && announced < calls.count; announced++)
        tam_finalizers_await(calls.items[announced].object);
    announced = calls.count;
    note_queue();
}

// Runtimes register on pointers with a tag in their low bits, too.
void tam_finalizers_forget(const void *word)
{
    struct tam_entry *entry;
    while ((entry = tam_table_find_in_word(&tam_finalizables, (uintptr_t)word)))
        tam_table_remove(&tam_finalizables, entry);
}

size_t tam_finalizers_bytes(void)
{
    return tam_table_bytes(&tam_finalizables);
}

// One at a time, as a finalizer may never return.
static bool start_call(struct call *call)
{
    TAM_LOCK_SCOPE();
    if (next_call == calls.count)
        return false;
    *call = calls.items[next_call++];
    note_queue();
    return true;
}

size_t tam_finalizers_run(size_t most)
{
    size_t count = 0;
    for (struct call call; count < most && tam_finalizers_ready() && start_call(&call); count++) {
        call.finalizer.function(call.object, call.finalizer.data);
        GC_reachable_here(call.object);
    }
    return count;
}
