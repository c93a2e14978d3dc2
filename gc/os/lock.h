// Futexes and the lock built on them. Nothing here changes errno or is a cancellation point.
//
// Lock order: the loader's lock, tam_collector_lock, tam_heap_lock, then any lock private to a
// module.
#pragma once

#include "gc/os/message.h"

#define TAM_FOREVER UINT64_MAX

// Sleeps while *word == expected. May return early; returns false only on a timeout.
bool tam_futex_wait(uint32_t *word, uint32_t expected, uint64_t timeout_ns);
void tam_futex_wake(uint32_t *word, int count);

TAM_INLINE void tam_sleep(uint64_t ns)
{
    tam_futex_wait(&(uint32_t){0}, 0, ns);
}

// Whether a lock that is taken should be seized, because the system has killed its holder. Windows
// does that to all other threads at exit, and then runs the DLLs' destructors.
bool tam_os_seizes_lock(void);

// Not recursive. All zeros is an unlocked lock.
struct tam_lock {
    uint32_t state;
    const void *holder; // Its thread's token. Kept only for assertions.
};

// The last three are bits.
enum { TAM_UNLOCKED, TAM_LOCKED = 1, TAM_CONTENDED = 2, TAM_SEIZABLE = 4 };

// Guards the cycle's phase, the weak tables and the roots. Boehm's interface calls it the
// allocation lock.
extern TAM_HIDDEN struct tam_lock tam_collector_lock;

// Guards the pages, the vacancies, the sweep and the ledger. A pause holds both.
extern TAM_HIDDEN struct tam_lock tam_heap_lock;

// Returns false if the lock stayed taken for the whole timeout.
bool tam_lock_within(struct tam_lock *lock, uint64_t timeout_ns);

// _Fork and a bare clone run no handlers. So their child may find a lock held by one of the
// collector's own threads, which is gone, though the program has only ever had one thread.

// Points to true, except in such a child until it has caught up. NULL where nothing can tell.
extern TAM_HIDDEN bool *tam_is_same_process;
// Whether that is false. Then it aborts if tam_work_is_fragile.
bool tam_is_unprepared_child(void);
// Set around work of the collector's own threads that a child could neither drop nor finish. A
// program's only thread is detained meanwhile, so the child is that of a program with more. Atomic.
extern TAM_HIDDEN bool tam_work_is_fragile;

// For a helper whose work under the lock does no harm if it ends at any instruction. Such a child
// seizes the lock.
void tam_lock_seizably(struct tam_lock *lock);

TAM_INLINE void tam_lock_note_holder(struct tam_lock *lock, const void *holder)
{
    if (TAM_ASSERTIONS)
        __atomic_store_n(&lock->holder, holder, __ATOMIC_RELAXED);
}

TAM_INLINE bool tam_lock_is_mine(const struct tam_lock *lock)
{
    return __atomic_load_n(&lock->holder, __ATOMIC_RELAXED) == tam_thread_token();
}

#define tam_assert_held(lock) tam_assert(tam_lock_is_mine(lock))
#define tam_assert_not_held(lock) tam_assert(!tam_lock_is_mine(lock))

TAM_INLINE bool tam_try_lock(struct tam_lock *lock)
{
    uint32_t expected = TAM_UNLOCKED;
    if (!__atomic_compare_exchange_n(&lock->state, &expected, TAM_LOCKED, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        return false;
    tam_lock_note_holder(lock, tam_thread_token());
    return true;
}

TAM_INLINE void tam_lock(struct tam_lock *lock)
{
    if (tam_unlikely(!tam_try_lock(lock)))
        tam_lock_within(lock, TAM_FOREVER);
}

TAM_INLINE void tam_unlock(struct tam_lock *lock)
{
    tam_lock_note_holder(lock, NULL);
    if (tam_unlikely(__atomic_exchange_n(&lock->state, TAM_UNLOCKED, __ATOMIC_RELEASE) &
                     TAM_CONTENDED))
        tam_futex_wake(&lock->state, 1);
}

TAM_INLINE void tam_unlock_at_scope_exit(struct tam_lock **lock)
{
    tam_unlock(*lock);
}

// Holds a lock until the enclosing block ends.
#define TAM_SCOPE_BY(take, lock, name)                                                             \
    struct tam_lock *name __attribute__((cleanup(tam_unlock_at_scope_exit), unused)) =             \
        (take(lock), (lock))

#define TAM_SCOPE_OF(lock, name) TAM_SCOPE_BY(tam_lock, lock, name)
#define TAM_SEIZABLE_SCOPE(lock) TAM_SCOPE_BY(tam_lock_seizably, lock, seizable_scope)
#define TAM_LOCK_SCOPE() TAM_SCOPE_OF(&tam_collector_lock, collector_scope)
#define TAM_HEAP_LOCK_SCOPE() TAM_SCOPE_OF(&tam_heap_lock, heap_scope)
