#include "roots/threads/thread.h"

#include "gc/os/memory.h"
#include "gc/os/slab.h"
#include "roots/stacks/coroutine.h"

enum { FIRST_BUCKETS = 32, FIRST_CENSUS = 16 };

struct bucket {
    struct tam_thread *chains[TAM_THREAD_INDEXES];
};

struct tam_lock tam_threads_lock;
struct tam_thread *tam_threads;
size_t tam_thread_count;
uint64_t tam_thread_changes;
struct tam_thread *tam_dead_threads;
_Thread_local struct tam_thread *tam_self;

static struct tam_slab records = {.size = sizeof(struct tam_thread)};
static size_t record_count;

static struct bucket first_buckets[FIRST_BUCKETS];
static struct bucket *buckets = first_buckets;
static size_t bucket_count = FIRST_BUCKETS;

// Asking after every thread whenever their number has doubled costs a constant for each.
static size_t next_census = FIRST_CENSUS;

static struct tam_thread **chain_for(enum tam_thread_index index, uintptr_t key)
{
    return &buckets[(key * UINT64_C(0x9e3779b97f4a7c15) >> 40) & (bucket_count - 1)].chains[index];
}

static struct tam_thread **find(enum tam_thread_index index, uintptr_t key)
{
    struct tam_thread **link = chain_for(index, key);
    while (*link && (*link)->keys[index] != key)
        link = &(*link)->chains[index];
    return link;
}

void tam_thread_enter(struct tam_thread *thread, enum tam_thread_index index, uintptr_t key)
{
    struct tam_thread **chain = chain_for(index, key);
    thread->keys[index] = key;
    thread->chains[index] = *chain;
    *chain = thread;
}

void tam_thread_withdraw(struct tam_thread *thread, enum tam_thread_index index)
{
    if (thread->keys[index])
        *find(index, thread->keys[index]) = thread->chains[index];
    thread->keys[index] = 0;
}

// Without memory the chains just get longer.
static void grow_indexes(void)
{
    struct bucket *old = buckets;
    size_t old_count = bucket_count;
    struct bucket *grown = tam_os_map(8 * old_count * sizeof *grown);
    if (!grown)
        return;
    buckets = grown;
    bucket_count *= 8;
    for (size_t i = 0; i < old_count; i++) {
        for (int index = 0; index < TAM_THREAD_INDEXES; index++) {
            for (struct tam_thread *thread; (thread = old[i].chains[index]);) {
                old[i].chains[index] = thread->chains[index];
                tam_thread_enter(thread, index, thread->keys[index]);
            }
        }
    }
    if (old != first_buckets)
        tam_os_unmap(old, old_count * sizeof *old);
}

struct tam_thread *tam_thread_by_key(enum tam_thread_index index, uintptr_t key)
{
    return *find(index, key);
}

struct tam_thread *tam_thread_by_id(int id)
{
    return tam_thread_by_key(TAM_BY_ID, (uintptr_t)id);
}

struct tam_thread *tam_thread_add(int id)
{
    struct tam_thread *thread = tam_slab_take(&records);
    if (!thread)
        return NULL;
    if (++record_count > bucket_count)
        grow_indexes();
    __atomic_store_n(&thread->id, id, __ATOMIC_RELAXED);
    tam_thread_enter(thread, TAM_BY_ID, (uintptr_t)id);
    thread->next = tam_threads;
    if (tam_threads)
        tam_threads->previous = thread;
    tam_threads = thread;
    tam_thread_count++;
    tam_thread_changes++;
    return thread;
}

void tam_thread_bury(struct tam_thread *thread)
{
    __atomic_store_n(&thread->state, TAM_GONE, __ATOMIC_RELAXED);
    tam_thread_withdraw(thread, TAM_BY_ID);
    tam_thread_note_burial(thread);
    tam_coroutine_check_arrival(thread, NULL);
    *(thread->previous ? &thread->previous->next : &tam_threads) = thread->next;
    if (thread->next)
        thread->next->previous = thread->previous;
    tam_thread_count--;
    tam_thread_changes++;
    thread->next = tam_dead_threads;
    tam_dead_threads = thread;
}

struct tam_thread *tam_thread_register_self(void)
{
    tam_thread_claim_record();
    bool census_due = __atomic_load_n(&record_count, __ATOMIC_RELAXED) >=
                      __atomic_load_n(&next_census, __ATOMIC_RELAXED);
    if (census_due && tam_try_lock(&tam_collector_lock)) {
        tam_threads_run_death_hooks();
        tam_unlock(&tam_collector_lock);
    }
    return tam_self;
}

bool tam_thread_add_hook(struct tam_thread_hook *hook)
{
    struct tam_thread *self = tam_thread_self();
    if (!self)
        return false;
    // Atomic for the sake of signal handlers. Others read the list only after the thread's death.
    hook->next = __atomic_load_n(&self->hooks, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&self->hooks, &hook->next, hook, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return true;
}

static void take_census(void)
{
    tam_threads_check_process();
    for (struct tam_thread *thread = tam_threads, *next; thread; thread = next) {
        next = thread->next;
        if (tam_thread_mode(thread) == TAM_RUNNING && tam_thread_is_gone(thread))
            tam_thread_bury(thread);
    }
}

// Frees the records that are no longer needed, and returns all dead threads' death hooks. Those
// that were kept before are at the end of the list, and are looked at again only in a census.
static struct tam_thread_hook *clear_away_the_dead(bool in_census)
{
    struct tam_thread_hook *due = NULL;
    for (struct tam_thread **link = &tam_dead_threads, *thread; (thread = *link);) {
        if (thread->awaits_join && !in_census)
            break;
        for (struct tam_thread_hook *hook;
             (hook = __atomic_load_n(&thread->hooks, __ATOMIC_ACQUIRE));) {
            thread->hooks = hook->next;
            hook->next = due;
            due = hook;
        }
        if (tam_thread_may_await_join(thread)) {
            thread->awaits_join = true;
            link = &thread->next;
            continue;
        }
        *link = thread->next;
        __atomic_store_n(&thread->id, 0, __ATOMIC_RELAXED);
        tam_slab_give(&records, thread);
        record_count--;
    }
    return due;
}

void tam_threads_run_death_hooks(void)
{
    tam_lock(&tam_threads_lock);
    bool census_due = record_count >= next_census;
    if (census_due)
        take_census();
    struct tam_thread_hook *due = clear_away_the_dead(census_due);
    if (census_due || 4 * record_count < next_census)
        next_census = 2 * record_count + FIRST_CENSUS;
    tam_unlock(&tam_threads_lock);

    while (due) {
        struct tam_thread_hook *hook = due;
        due = hook->next;
        hook->on_death(hook);
    }
}

void tam_threads_reap(void)
{
    tam_threads_run_death_hooks();
    tam_coroutines_release_dead();
}

void tam_threads_drop_roots_of_the_dead(void)
{
    for (const struct tam_thread *thread = tam_dead_threads; thread; thread = thread->next)
        for (struct tam_thread_hook *hook = thread->hooks; hook; hook = hook->next)
            if (hook->drop_roots)
                hook->drop_roots(hook);
}

size_t tam_world_thread_count(void)
{
    size_t count = 0;
    for (const struct tam_thread *thread = tam_threads; thread; thread = thread->next)
        count += !thread->internal;
    return count;
}
