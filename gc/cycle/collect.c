#include "gc/cycle/collect.h"

#include "emutls/emutls.h"
#include "gc/alloc/cache.h"
#include "gc/alloc/ledger.h"
#include "gc/cycle/client_roots.h"
#include "gc/cycle/root_scan.h"
#include "gc/inspect/inspect.h"
#include "gc/inspect/leaks.h"
#include "gc/inspect/profile.h"
#include "gc/inspect/verify.h"
#include "gc/mark/mark.h"
#include "gc/mark/work.h"
#include "gc/mark/workers.h"
#include "gc/os/lock.h"
#include "gc/os/memory.h"
#include "gc/os/message.h"
#include "gc/os/system.h"
#include "gc/policy/schedule.h"
#include "gc/process/fork.h"
#include "gc/weak/weak.h"
#include "roots/threads/lifetime.h"

#include <errno.h>
#include <pthread.h>

// Collections run on a stack of their own: the caller's may be tiny, and marking would litter it
// with pointers for a later collection to find. Mark procedures get most of it.
#define STACK_BYTES TAM_MIB

// A thread that holds the collector lock may need the loader's, which this one has.
#define LOCK_PATIENCE_NS TAM_NS_PER_MS

// A first collection has no timing to go by.
#define HELPER_WORTHY_BYTES (32 * TAM_MIB)

struct request {
    enum tam_cause cause;
    GC_stop_func should_stop;
    GC_word number_seen;
    bool had_lock;
    bool finished;
    void (*look)(void *argument); // If set, this is no collection.
    void *argument;
};

GC_word GC_gc_no;
int GC_find_leak;

struct tam_collect_hooks tam_collect_hooks;

static char *stack_top;

bool tam_collect_init(void)
{
    char *stack = tam_os_map(STACK_BYTES);
    if (!stack)
        return false;
    tam_os_guard(stack, tam_os_page_size());
    stack_top = stack + STACK_BYTES;
    return tam_marker_init(&tam_leader);
}

static void announce(GC_EventType event)
{
    if (tam_collect_hooks.on_event)
        tam_collect_hooks.on_event(event);
}

static bool is_live(const void *object)
{
    return tam_survives(object);
}

static bool mark(const struct request *request, struct tam_report *report)
{
    announce(GC_EVENT_MARK_START);
    if (tam_verifying)
        tam_client_roots_open();
    tam_mark_begin(report->young, request->should_stop);
    bool complete = tam_root_scan(report);
    report->marked_ns = tam_now_ns();
    if (complete) {
        tam_work_begin(NULL); // What follows cannot be undone.
        if (tam_verifying)
            tam_verify_marks(report->young, tam_weak_settle);
        else
            tam_weak_settle(report->young);
        tam_roots_forget_dead_owners(is_live);
    }
    tam_mark_end();
    tam_client_roots_close();
    report->settled_ns = tam_now_ns();
    announce(GC_EVENT_MARK_END);
    return complete;
}

static bool collect_while_stopped(const struct request *request, struct tam_report *report)
{
    bool automatic = request->cause == TAM_CAUSE_PACER || request->cause == TAM_CAUSE_STRESS;
    report->stopped_ns = tam_now_ns();
    report->young = tam_schedule_begin_collection(automatic);
    if (!mark(request, report)) {
        tam_sweep_erase_marks();
        return false;
    }
    tam_leaks_gather(GC_find_leak);
    if (tam_sample_period)
        tam_profile_drop_dead(report->young);
    if (tam_verifying)
        tam_verify_poison_dead();
    report->live = tam_sweep(report->young ? TAM_SWEEP_YOUNG : TAM_SWEEP_ALL,
                             request->cause == TAM_CAUSE_EXHAUSTION);
    tam_schedule_plan_next(report, !automatic);
    if (tam_verifying)
        tam_verify_swept(report);
    tam_ledger_close_cycle(report->live);
    GC_gc_no++;
    report->swept_ns = tam_now_ns();
    return true;
}

static bool stop_and_collect(struct request *request, struct tam_report *report)
{
    announce(GC_EVENT_PRE_STOP_WORLD);
    report->stopping_ns = tam_now_ns();
    if (!tam_world_stop()) {
        tam_root_scan_skip();
        return false;
    }
    announce(GC_EVENT_POST_STOP_WORLD);
    bool finished = collect_while_stopped(request, report);
    announce(GC_EVENT_PRE_START_WORLD);
    tam_world_resume();
    report->resumed_ns = tam_now_ns();
    announce(GC_EVENT_POST_START_WORLD);
    return finished;
}

static void collect(void *argument)
{
    struct request *request = argument;
    struct tam_report report = {0};
    if (request->should_stop && request->should_stop()) {
        tam_schedule_postpone();
        return;
    }
    announce(GC_EVENT_START);
    if (tam_collect_hooks.on_start)
        tam_collect_hooks.on_start();
    tam_threads_reap();
    tam_emutls_before_collection();
    tam_cache_flush_mine();
    tam_weak_prepare();
    request->finished = stop_and_collect(request, &report);
    if (!request->finished) {
        tam_schedule_postpone();
        return;
    }

    announce(GC_EVENT_RECLAIM_START);
    tam_threads_reap();
    tam_leaks_report();
    tam_weak_finish();
    if (tam_sample_period)
        tam_profile_drop_freed();
    tam_schedule_release_memory(request->cause == TAM_CAUSE_SHRINK    ? TAM_RELEASE_ALL
                                : request->cause == TAM_CAUSE_REQUEST ? TAM_RELEASE_SPARE
                                                                      : TAM_RELEASE_IDLE);
    announce(GC_EVENT_RECLAIM_END);
    if (!report.young)
        tam_ledger.full_collection_ns += report.resumed_ns - report.stopping_ns;
    tam_ledger_report_size();
    tam_report_publish(&report, GC_gc_no);
    announce(GC_EVENT_END);
}

// The program's callbacks run as for a collection, since the second may undo what the first did.
static void hold_still(void *argument)
{
    const struct request *request = argument;
    if (tam_collect_hooks.on_start)
        tam_collect_hooks.on_start();
    if (!tam_world_stop()) {
        tam_root_scan_skip();
        return;
    }
    tam_client_roots_open();
    tam_client_roots_call(GC_push_other_roots);
    request->look(request->argument);
    tam_client_roots_close();
    tam_world_resume();
}

static bool is_wanted(const struct request *request)
{
    return !GC_dont_gc && (request->cause != TAM_CAUSE_PACER || request->number_seen == GC_gc_no);
}

static void lock_and_collect(void *argument)
{
    struct request *request = argument;
    request->had_lock = tam_lock_within(&tam_collector_lock, LOCK_PATIENCE_NS);
    if (!request->had_lock)
        return;
    if (request->look)
        tam_call_on_stack(hold_still, request, stack_top);
    else if (is_wanted(request))
        tam_call_on_stack(collect, request, stack_top);
    tam_unlock(&tam_collector_lock);
}

static bool would_gain_from_helpers(void)
{
    return __atomic_load_n(&tam_schedule.wants_helpers, __ATOMIC_RELAXED) ||
           __atomic_load_n(&tam_ledger.allocated, __ATOMIC_RELAXED) >= HELPER_WORTHY_BYTES;
}

static void serve(struct request *request, bool with_helpers)
{
    int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    tam_fork_catch_up();
    if (with_helpers)
        tam_workers_start();
    for (tam_roots_enter(lock_and_collect, request); !request->had_lock;
         tam_roots_enter(lock_and_collect, request)) {
        TAM_LOCK_SCOPE(); // Waits its turn without the loader's lock.
    }
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

bool tam_collect(enum tam_cause cause, GC_stop_func should_stop)
{
    struct request request = {.cause = cause,
                              .should_stop = should_stop,
                              .number_seen = __atomic_load_n(&GC_gc_no, __ATOMIC_RELAXED)};
    serve(&request, would_gain_from_helpers() && !GC_dont_gc && cause != TAM_CAUSE_EXHAUSTION);
    return request.finished;
}

void tam_collect_hold_still(void (*look)(void *), void *argument)
{
    serve(&(struct request){.look = look, .argument = argument}, false);
}

// Runs after the program's own exit handlers. The lock stays taken if one of its callbacks exits.
__attribute__((destructor)) static void report_at_exit(void)
{
    if (!GC_find_leak && !tam_inspect_has_results())
        return;
    if (!tam_lock_within(&tam_collector_lock, 3 * TAM_NS_PER_S)) {
        tam_complain("nothing is reported at exit, because the collector is still in use");
        return;
    }
    tam_unlock(&tam_collector_lock);
    if (stack_top && (GC_find_leak || tam_sample_period))
        tam_collect(TAM_CAUSE_REQUEST, NULL);
    tam_inspect_finish();
}
