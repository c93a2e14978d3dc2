#include "roots/threads/detention.h"

#include "gc/os/system.h"
#include "roots/threads/linux/absent.h"
#include "roots/threads/linux/calls/resume.h"
#include "roots/threads/linux/park.h"

#include <errno.h>

// Neither side waits longer for the other. The thread may have the signal blocked, or hold some
// lock that the work needs.
#define PATIENCE_NS (2 * TAM_NS_PER_S)

enum { CLOSED, ASKED, ANSWERING, DETAINED };

// The stage orders the rest, which is written before it becomes ASKED.
static struct {
    struct tam_addressee addressee;
    uint32_t stage;
    struct tam_thread *thread;
    struct tam_sighting sighting;
    bool must_sleep;
    bool is_unanswered; // A signal is on its way. Atomic.
} detention;

int tam_detention_find_sole_thread(void)
{
    TAM_SEIZABLE_SCOPE(&tam_threads_lock);
    int found = 0;
    for (const struct tam_thread *thread = tam_threads; thread; thread = thread->next) {
        if (thread->internal || thread->was_internal || tam_thread_is_gone(thread))
            continue;
        if (found)
            return 0;
        found = thread->id;
    }
    return found;
}

static bool change_stage(uint32_t from, uint32_t to)
{
    return __atomic_compare_exchange_n(&detention.stage, &from, to, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
}

static bool is_free(const struct tam_lock *lock)
{
    return __atomic_load_n(&lock->state, __ATOMIC_RELAXED) == TAM_UNLOCKED;
}

static bool may_be_detained(const struct tam_wait *wait)
{
    bool was_asleep = wait->site && (wait->result == -EINTR || wait->result == TAM_UNMADE);
    return (was_asleep || !detention.must_sleep) && is_free(&tam_collector_lock) &&
           is_free(&tam_heap_lock) && is_free(&tam_threads_lock);
}

static void on_signal(struct tam_addressee *addressee, ucontext_t *context)
{
    (void)addressee;
    struct tam_thread *self = detention.thread;
    struct tam_sighting sighting = detention.sighting;
    struct tam_wait wait = {.thread = self, .context = context};
    tam_note_interruption(&wait);
    tam_end_dozing(self);
    if (change_stage(ASKED, ANSWERING)) {
        bool is_detained = may_be_detained(&wait) && tam_begin_self_suspension(self, context);
        change_stage(ANSWERING, is_detained ? DETAINED : CLOSED);
        tam_futex_wake(&detention.stage, 1);
        if (is_detained)
            tam_await_end_of_self_suspension(self, PATIENCE_NS);
    }
    __atomic_store_n(&detention.is_unanswered, false, __ATOMIC_RELEASE);
    tam_resume_call(&wait, &sighting);
}

// Looks at the thread as a stop would, so that its call can be finished in the same way.
static bool prepare(int thread_id, bool must_sleep)
{
    TAM_SEIZABLE_SCOPE(&tam_collector_lock);
    TAM_SCOPE_BY(tam_lock_seizably, &tam_threads_lock, threads_scope);
    struct tam_thread *thread = tam_thread_by_id(thread_id);
    if (!thread || !thread->claimed || tam_thread_mode(thread) != TAM_RUNNING ||
        !tam_install_stop_handler())
        return false;
    detention.addressee.on_signal = on_signal;
    detention.thread = thread;
    detention.must_sleep = must_sleep;
    tam_task_sight(thread_id, &detention.sighting);
    if (must_sleep && detention.sighting.status == TAM_AWAKE)
        return false;
    tam_prepare_to_wake_dozing(thread);
    return true;
}

bool tam_detention_begin(int thread_id, bool must_sleep)
{
    if (__atomic_load_n(&detention.is_unanswered, __ATOMIC_ACQUIRE) ||
        !prepare(thread_id, must_sleep))
        return false;
    __atomic_store_n(&detention.is_unanswered, true, __ATOMIC_RELAXED);
    __atomic_store_n(&detention.stage, ASKED, __ATOMIC_RELEASE);
    if (tam_send_stop_signal(tam_process_id, thread_id, &detention.addressee) != 0) {
        __atomic_store_n(&detention.is_unanswered, false, __ATOMIC_RELAXED);
        change_stage(ASKED, CLOSED);
    }
    for (;;) {
        uint32_t stage = __atomic_load_n(&detention.stage, __ATOMIC_ACQUIRE);
        if (stage == CLOSED || stage == DETAINED)
            return stage == DETAINED;
        if (!tam_futex_wait(&detention.stage, stage, PATIENCE_NS))
            change_stage(ASKED, CLOSED);
    }
}

void tam_detention_end(void)
{
    change_stage(DETAINED, CLOSED);
    __atomic_fetch_and(&detention.thread->state, ~TAM_SUSPENDED, __ATOMIC_SEQ_CST);
    tam_futex_wake(&detention.thread->state, 1);
}

void tam_detention_forget_in_child(void)
{
    detention.is_unanswered = false;
}
