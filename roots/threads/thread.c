#include "roots/threads/thread.h"

#include "gc/os/memory.h"
#include "gc/os/slab.h"
#include "gc/os/system.h"
#include "roots/threads/launch.h"
#include "roots/threads/linux/context.h"
#include "roots/threads/linux/libc.h"
#include "roots/threads/linux/park.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>

enum { FIRST_BUCKETS = 32, FIRST_CENSUS = 16 };

struct bucket {
    struct tam_thread *chains[TAM_THREAD_INDEXES];
};

struct tam_lock tam_threads_lock;
struct tam_thread *tam_threads;
size_t tam_thread_count;
uint64_t tam_thread_changes;
struct tam_thread *tam_dead_threads;
int tam_process_id;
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

static void enter(struct tam_thread *thread, enum tam_thread_index index, uintptr_t key)
{
    struct tam_thread **chain = chain_for(index, key);
    thread->keys[index] = key;
    thread->chains[index] = *chain;
    *chain = thread;
}

static void withdraw(struct tam_thread *thread, enum tam_thread_index index)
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
                enter(thread, index, thread->keys[index]);
            }
        }
    }
    if (old != first_buckets)
        tam_os_unmap(old, old_count * sizeof *old);
}

struct tam_thread *tam_thread_by_id(int id)
{
    return *find(TAM_BY_ID, (uintptr_t)id);
}

struct tam_thread *tam_thread_by_handle(pthread_t handle)
{
    return *find(TAM_BY_HANDLE, (uintptr_t)handle);
}

struct tam_thread *tam_thread_add(int id)
{
    struct tam_thread *thread = tam_slab_take(&records);
    if (!thread)
        return NULL;
    if (++record_count > bucket_count)
        grow_indexes();
    __atomic_store_n(&thread->id, id, __ATOMIC_RELAXED);
    enter(thread, TAM_BY_ID, (uintptr_t)id);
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
    withdraw(thread, TAM_BY_ID);
    if (tam_libc_lists_finished_threads() && !tam_only_known_threads)
        withdraw(thread, TAM_BY_HANDLE);
    *(thread->previous ? &thread->previous->next : &tam_threads) = thread->next;
    if (thread->next)
        thread->next->previous = thread->previous;
    tam_thread_count--;
    tam_thread_changes++;
    thread->next = tam_dead_threads;
    tam_dead_threads = thread;
}

void tam_thread_index_handle(struct tam_thread *thread)
{
    if (!thread->handle || thread->keys[TAM_BY_HANDLE])
        return;
    struct tam_thread *predecessor = tam_thread_by_handle(thread->handle);
    if (predecessor) {
        withdraw(predecessor, TAM_BY_HANDLE);
        if (predecessor->keys[TAM_BY_ID])
            tam_thread_bury(predecessor);
    }
    enter(thread, TAM_BY_HANDLE, (uintptr_t)thread->handle);
}

bool tam_thread_may_await_join(struct tam_thread *thread)
{
    if (thread->keys[TAM_BY_HANDLE] && !tam_libc_may_await_join(thread->handle))
        withdraw(thread, TAM_BY_HANDLE);
    return thread->keys[TAM_BY_HANDLE] != 0;
}

bool tam_thread_exists(int id)
{
    return tam_syscall(SYS_tgkill, tam_process_id, id, 0) != -ESRCH;
}

int tam_thread_id_of(pthread_t handle)
{
    // The kernel's clock for a thread encodes its number.
    clockid_t clock;
    return pthread_getcpuclockid(handle, &clock) == 0 ? ~(clock >> 3) : 0;
}

void tam_thread_set_handle(struct tam_thread *thread, pthread_t handle)
{
    // Every thread's descriptor is at the same distance from its thread pointer.
    thread->pointer = tam_thread_pointer() + ((uintptr_t)handle - (uintptr_t)pthread_self());
    __atomic_store_n(&thread->handle, handle, __ATOMIC_RELEASE);
}

void tam_thread_claim(struct tam_thread *thread)
{
    tam_thread_set_handle(thread, pthread_self());
    __atomic_store_n(&thread->claimed, true, __ATOMIC_RELEASE);
    tam_self = thread;
}

static void bury_all_but_self(void)
{
    tam_process_id = (int)tam_syscall(SYS_getpid);
    for (struct tam_thread *thread = tam_threads, *next; thread; thread = next) {
        next = thread->next;
        if (thread == tam_self)
            continue;
        withdraw(thread, TAM_BY_HANDLE);
        tam_thread_bury(thread);
    }
    if (tam_self) {
        withdraw(tam_self, TAM_BY_ID);
        tam_self->id = (int)tam_syscall(SYS_gettid);
        enter(tam_self, TAM_BY_ID, (uintptr_t)tam_self->id);
    }
    tam_park_reset();
    tam_launches_forget();
}

void tam_threads_check_process(void)
{
    long id = tam_syscall(SYS_getpid);
    if (id > 0 && id != tam_process_id)
        bury_all_but_self();
}

static void lock_threads(void)
{
    tam_lock(&tam_threads_lock);
}

static void unlock_threads(void)
{
    tam_unlock(&tam_threads_lock);
}

static void prepare_fork(void)
{
    tam_thread_self(); // A later handler might want it, for emulated TLS.
    lock_threads();
}

static void start_child(void)
{
    bury_all_but_self();
    unlock_threads();
}

const char *tam_threads_init(void)
{
    static const char *fault;
    if (tam_process_id)
        return fault;
    tam_process_id = (int)tam_syscall(SYS_getpid);
    fault = tam_libc_init();
    if (!fault)
        fault = tam_tls_init();
    // Threads have records before the collector starts. Being registered first, these handlers
    // take their lock after the collector's.
    pthread_atfork(prepare_fork, unlock_threads, start_child);
    return fault;
}

__attribute__((constructor(101))) static void init_before_there_are_threads(void)
{
    tam_threads_init();
}

static void claim_record(void)
{
    tam_threads_check_process();
    int id = (int)tam_syscall(SYS_gettid);
    struct tam_thread *thread = tam_thread_by_id(id);
    if (thread && __atomic_load_n(&thread->claimed, __ATOMIC_ACQUIRE) && thread != tam_self) {
        tam_thread_bury(thread); // The kernel has reused its number.
        thread = NULL;
    }
    if (!thread)
        thread = tam_thread_add(id);
    if (!thread)
        return;
    tam_thread_claim(thread);
    tam_thread_index_handle(thread);
}

struct tam_thread *tam_thread_register_self(void)
{
    tam_threads_init();
    // One of the program's handlers might come back here for emulated TLS.
    sigset_t mask;
    tam_block_signals(&mask);
    lock_threads();
    claim_record();
    bool census_due = record_count >= next_census;
    unlock_threads();
    pthread_sigmask(SIG_SETMASK, &mask, NULL);

    if (census_due && tam_try_lock(&tam_collector_lock)) {
        tam_threads_run_watches();
        tam_unlock(&tam_collector_lock);
    }
    return tam_self;
}

bool tam_thread_watch_self(struct tam_thread_watch *watch)
{
    struct tam_thread *self = tam_thread_self();
    if (!self)
        return false;
    // Atomic for the sake of signal handlers. Others read the list only after the thread's death.
    watch->next = __atomic_load_n(&self->watches, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&self->watches, &watch->next, watch, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return true;
}

static void take_census(void)
{
    tam_threads_check_process();
    for (struct tam_thread *thread = tam_threads, *next; thread; thread = next) {
        next = thread->next;
        if (tam_thread_mode(thread) == TAM_RUNNING && !tam_thread_exists(thread->id))
            tam_thread_bury(thread);
    }
}

// Frees the records that are no longer needed, and returns all dead threads' watches. Those that
// were kept before are at the end of the list, and are looked at again only in a census.
static struct tam_thread_watch *clear_away_the_dead(bool in_census)
{
    struct tam_thread_watch *due = NULL;
    for (struct tam_thread **link = &tam_dead_threads, *thread; (thread = *link);) {
        if (thread->awaits_join && !in_census)
            break;
        for (struct tam_thread_watch *watch;
             (watch = __atomic_load_n(&thread->watches, __ATOMIC_ACQUIRE));) {
            thread->watches = watch->next;
            watch->next = due;
            due = watch;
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

void tam_threads_run_watches(void)
{
    lock_threads();
    bool census_due = record_count >= next_census;
    if (census_due)
        take_census();
    struct tam_thread_watch *due = clear_away_the_dead(census_due);
    if (census_due || 4 * record_count < next_census)
        next_census = 2 * record_count + FIRST_CENSUS;
    unlock_threads();

    while (due) {
        struct tam_thread_watch *watch = due;
        due = watch->next;
        watch->on_death(watch);
    }
}
