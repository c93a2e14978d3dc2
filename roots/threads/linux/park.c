#include "roots/threads/linux/park.h"

#include "gc/os/linux/ring_users.h"
#include "gc/os/system.h"
#include "roots/threads/linux/calls/resume.h"
#include "roots/threads/linux/footprint.h"

#include <sys/syscall.h>

struct tam_parking tam_parking __attribute__((aligned(64)));

void tam_park_reset(void)
{
    tam_parking = (struct tam_parking){0};
}

// Sequentially consistent: a release either sees this waiter or is seen by its futex wait.
static void await_release(uint32_t releases_seen)
{
    __atomic_fetch_add(&tam_parking.waiters, 1, __ATOMIC_SEQ_CST);
    tam_futex_wait(&tam_parking.releases, releases_seen, TAM_FOREVER);
    __atomic_fetch_sub(&tam_parking.waiters, 1, __ATOMIC_SEQ_CST);
}

void tam_change_mode(struct tam_thread *self, uint32_t from, uint32_t to)
{
    for (;;) {
        uint32_t releases = __atomic_load_n(&tam_parking.releases, __ATOMIC_SEQ_CST);
        uint32_t state = __atomic_load_n(&self->state, __ATOMIC_SEQ_CST);
        if (state == from && tam_thread_change_state(self, from, to))
            return;
        if (state & TAM_DOZING) // A handler has jumped out of a doze.
            tam_end_dozing(self);
        else if (state & TAM_SUSPENDED)
            tam_futex_wait(&self->state, state, TAM_FOREVER);
        else if (state != from)
            await_release(releases);
    }
}

static void publish_context(struct tam_thread *self, const ucontext_t *context)
{
    self->context = context;
    self->fake_stack = tam_own_fake_stack();
    self->tls_table = TAM_TLS_UNCHECKED;
    self->lacks_foreign_tls = self->has_plain_stack = false;
    self->registers.status = TAM_SUMMARY_STALE;
    self->key_values.status = TAM_SUMMARY_STALE;
}

static void prepare_to_park(struct tam_thread *self, const ucontext_t *context)
{
    publish_context(self, context);
    tam_ring_users_ask_self(&self->has_ring_buffers);
}

bool tam_begin_self_suspension(struct tam_thread *self, const ucontext_t *context)
{
    if (tam_thread_mode(self) != TAM_RUNNING)
        return false;
    prepare_to_park(self, context);
    return tam_thread_change_state(self, TAM_RUNNING, TAM_PARKED | TAM_SUSPENDED);
}

void tam_await_end_of_self_suspension(struct tam_thread *self, uint64_t patience_ns)
{
    for (uint32_t state; (state = __atomic_load_n(&self->state, __ATOMIC_SEQ_CST)) & TAM_SUSPENDED;)
        if (!tam_futex_wait(&self->state, state, patience_ns))
            tam_thread_change_state(self, TAM_PARKED | TAM_SUSPENDED, TAM_PARKED);
    tam_change_mode(self, TAM_PARKED, TAM_RUNNING);
}

void tam_begin_dozing(struct tam_thread *self, const ucontext_t *context)
{
    if (tam_thread_mode(self) != TAM_RUNNING)
        return;
    publish_context(self, context);
    tam_thread_change_state(self, TAM_RUNNING, TAM_DOZING); // Or else a signal is on its way.
}

void tam_end_dozing(struct tam_thread *self)
{
    for (;;) {
        uint32_t releases = __atomic_load_n(&tam_parking.releases, __ATOMIC_SEQ_CST);
        uint32_t state = __atomic_load_n(&self->state, __ATOMIC_SEQ_CST);
        if (state & TAM_ABSENT)
            await_release(releases);
        else if (!(state & TAM_DOZING) || tam_thread_change_state(self, state, state & ~TAM_DOZING))
            return;
    }
}

// Fails if the stop that sent the signal has given up, or holds the thread as absent.
static bool answer(struct tam_thread *thread, uint32_t new_state)
{
    if (!tam_thread_change_state(thread, TAM_RUNNING | TAM_HELD, new_state))
        return false;
    if (__atomic_sub_fetch(&tam_parking.unanswered, 1, __ATOMIC_SEQ_CST) == 0)
        tam_futex_wake(&tam_parking.unanswered, 1);
    return true;
}

// Whether a record that the thread's TLS does not name is the thread's all the same.
static bool recognise(struct tam_thread *thread)
{
    int id = (int)tam_syscall(SYS_gettid);
    if (id < 0 || __atomic_load_n(&thread->id, __ATOMIC_RELAXED) != id)
        return false;
    if (__atomic_load_n(&thread->claimed, __ATOMIC_RELAXED)) {
        answer(thread, TAM_GONE); // This thread has inherited a dead one's number.
        return false;
    }
    // One made by a bare clone shares its parent's TLS.
    if (!tam_self && tam_thread_id_of(pthread_self()) == id)
        tam_thread_claim(thread);
    return true;
}

static void park(struct tam_thread *thread, const ucontext_t *context)
{
    // From here on a stop sends another signal, instead of counting on one that is pending.
    __atomic_store_n(&thread->silent_stops, 0, __ATOMIC_SEQ_CST);
    do {
        tam_end_dozing(thread);
        if (tam_thread_mode(thread) != TAM_RUNNING)
            continue;
        prepare_to_park(thread, context);
        if (answer(thread, TAM_PARKED | TAM_HELD))
            tam_change_mode(thread, TAM_PARKED, TAM_RUNNING);
    } while (__atomic_load_n(&thread->state, __ATOMIC_SEQ_CST) & TAM_ABSENT);
}

static void stop_and_resume(ucontext_t *context, void *record)
{
    struct tam_thread *thread = record;
    struct tam_sighting sighting = thread->idleness.sighting;
    struct tam_wait wait = {.thread = thread, .context = context};
    tam_note_interruption(&wait);
    park(thread, context);
    tam_resume_call(&wait, &sighting);
}

static void on_signal(struct tam_addressee *addressee, ucontext_t *context)
{
    struct tam_thread *thread =
        (void *)((char *)addressee - offsetof(struct tam_thread, addressee));
    if (thread != tam_self && !recognise(thread))
        return;
    tam_run_in_small_footprint(thread, context, stop_and_resume);
}

int tam_park_send_signal(struct tam_thread *thread)
{
    thread->addressee.on_signal = on_signal;
    return tam_send_stop_signal(tam_process_id, thread->id, &thread->addressee);
}
