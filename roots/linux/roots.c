#include "roots/roots.h"

#include "gc/os/message.h"
#include "gc/os/system.h"
#include "roots/linux/malloc_memory.h"
#include "roots/modules/foreign_controls.h"
#include "roots/modules/ranges.h"
#include "roots/stacks/coroutine.h"
#include "roots/stacks/linux/valgrind.h"
#include "roots/stacks/mappings.h"
#include "roots/stacks/stack.h"
#include "roots/threads/activity.h"
#include "roots/threads/launch.h"
#include "roots/threads/linux/absent.h"
#include "roots/threads/linux/discover.h"
#include "roots/threads/linux/libc.h"
#include "roots/threads/linux/stop.h"
#include "roots/threads/linux/thread_roots.h"

#include <limits.h>

// The gate keeps a fork apart from the threads that are in, or queue for, the loader's lock on our
// behalf. Its low bits count them. A fork that only waits cannot shut newcomers out for long,
// because one may hold that lock already, in a dl_iterate_phdr callback of the program's.
enum { GATE_SHUT = 1 << 30, GATE_WANTED = 1 << 29 };
#define COURTESY_TO_FORK (10 * TAM_NS_PER_MS)

static uint32_t gate;
static bool fork_shut_gate;
static bool layout_known;

static bool change_gate(uint32_t from, uint32_t to)
{
    return __atomic_compare_exchange_n(&gate, &from, to, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static void enter_gate(void)
{
    for (bool courteous = true;;) {
        uint32_t seen = __atomic_load_n(&gate, __ATOMIC_RELAXED);
        if (seen & GATE_SHUT)
            tam_futex_wait(&gate, seen, TAM_FOREVER);
        else if ((seen & GATE_WANTED) && courteous)
            courteous = tam_futex_wait(&gate, seen, COURTESY_TO_FORK);
        else if (change_gate(seen, seen + 1))
            return;
    }
}

static bool is_internal_thread(void)
{
    return tam_self && tam_self->internal;
}

static void leave_gate(const struct tam_activity *outer)
{
    if (__atomic_sub_fetch(&gate, 1, __ATOMIC_RELEASE) == GATE_WANTED)
        tam_futex_wake(&gate, INT_MAX);
    if (!is_internal_thread())
        tam_set_activity(outer);
    tam_admit_signals();
}

static void shut_gate(void)
{
    for (;;) {
        uint32_t seen = __atomic_load_n(&gate, __ATOMIC_RELAXED);
        if ((seen & ~GATE_WANTED) == 0) {
            if (change_gate(seen, GATE_SHUT))
                return;
        } else if (change_gate(seen, seen | GATE_WANTED)) {
            tam_futex_wait(&gate, seen | GATE_WANTED, TAM_FOREVER);
        }
    }
}

static void open_gate(void)
{
    __atomic_store_n(&gate, 0, __ATOMIC_RELEASE);
    tam_futex_wake(&gate, INT_MAX);
}

void tam_roots_init_system(void)
{
    tam_valgrind_init();
    const char *fault = tam_threads_init();
    layout_known = !fault;
    if (fault)
        tam_complain("nothing will be collected, because this C library's layout is unknown: %s",
                     fault);
    tam_malloc_memory_init();
    tam_modules_init();
    tam_signals_init();
}

TAM_NOINLINE void tam_roots_enter(void (*function)(void *), void *argument)
{
    struct tam_activity before = tam_current_activity();
    // An internal thread has no roots, and another leader need not stop it while it waits its turn.
    if (!is_internal_thread())
        tam_set_activity(&(struct tam_activity){.saved_sp = TAM_SPILL_REGISTERS()});
    tam_let_threads_run();
    enter_gate();
    const struct tam_activity outer __attribute__((cleanup(leave_gate), unused)) = before;
    tam_loader_freeze(function, argument);
}

static bool find_modules(void)
{
    static bool warned;
    if (tam_modules_refresh())
        return true;
    if (!warned)
        tam_complain("not collecting while the loaded modules cannot be listed, as when memory is "
                     "exhausted");
    warned = true;
    return false;
}

static bool find_tls(void)
{
    return tam_modules_unchanged() && tam_tls_prepare();
}

bool tam_world_stop_system(bool calls_program)
{
    return layout_known && tam_self && (tam_self->saved_sp || tam_self->internal) &&
           tam_threads_stop((struct tam_stop_request){.prepare = find_modules,
                                                      .confirm = find_tls,
                                                      .calls_program = calls_program,
                                                      .may_give_way = true});
}

bool tam_world_has_stayed_still(void)
{
    return tam_dozers_have_stayed_still();
}

void tam_world_resume_system(void)
{
    tam_mappings_forget();
    tam_threads_resume();
}

bool tam_roots_visit(tam_root_visitor *visitor, void *context)
{
    const struct tam_visit visit = {.visitor = visitor, .context = context};
    tam_malloc_memory_report(&visit);
    tam_stacks_begin_visit();
    tam_foreign_report_unthreaded(&visit);
    if (!tam_threads_report(&visit))
        return false;
    tam_stacks_end_visit(&visit);
    tam_report_idle_descriptors(&visit);
    tam_launches_report(&visit);
    tam_modules_report(&visit);
    tam_ranges_report(&visit);
    return true;
}

void tam_roots_fork_prepare(void)
{
    // If the caller has the loader's lock, those at the gate are waiting for the caller.
    bool shuts_gate = !tam_loader_is_held_by_caller();
    if (shuts_gate)
        shut_gate();
    tam_lock(&tam_collector_lock);
    fork_shut_gate = shuts_gate;
}

void tam_roots_fork_parent(void)
{
    bool opens_gate = fork_shut_gate;
    tam_unlock(&tam_collector_lock);
    if (opens_gate)
        open_gate();
}

void tam_roots_fork_child(void)
{
    if (tam_loader_after_fork())
        tam_modules_invalidate();
    tam_unlock(&tam_collector_lock);
    open_gate();
}
