#include "gc/cycle/pause.h"

#include "emutls/emutls.h"
#include "gc/alloc/edit.h"
#include "gc/alloc/ledger.h"
#include "gc/cycle/client_roots.h"
#include "gc/cycle/events.h"
#include "gc/cycle/root_scan.h"
#include "gc/cycle/rounds.h"
#include "gc/cycle/schedule.h"
#include "gc/cycle/tidy.h"
#include "gc/mark/descriptor.h"
#include "gc/mark/mark.h"
#include "gc/mark/workers.h"
#include "gc/os/memory.h"
#include "gc/os/message.h"
#include "gc/os/system.h"
#include "gc/process/fork.h"
#include "gc/weak/disclaim.h"
#include "gc/weak/finalizers.h"
#include "gc/weak/toggles.h"
#include "gc/weak/weak.h"
#include "roots/modules/segments.h"
#include "roots/stacks/stack.h"
#include "roots/threads/by_hand.h"

#include <errno.h>

// Collections run on a stack of their own: the caller's may be tiny, and marking would litter it
// with pointers for a later collection to find. Mark procedures get most of it.
#define STACK_BYTES TAM_MIB

// A thread that holds the collector lock may need the loader's, which this one has.
#define LOCK_PATIENCE_NS TAM_NS_PER_MS

enum purpose {
    STEP,      // One pause of an automatic collection.
    COLLECT,   // A whole collection that the program has asked for,
    SHRINK,    // and one after which all free memory is given back.
    MAKE_ROOM, // A whole collection for an allocation that has failed.
    LOOK,      // No collection: the threads are held still for a walk.
};

struct request {
    enum purpose purpose;
    uint64_t limit_ns;
    size_t moves;
    GC_stop_func should_stop;
    void (*function)(void *argument); // For MAKE_ROOM and LOOK.
    void *argument;
    bool had_lock;
    bool met_disable; // A thread called GC_disable just before it was stopped.
    bool finished;
    bool must_repeat;
};

struct tam_collect_hooks tam_collect_hooks;

static char *stack_top;

// Concurrent collections that the program's requests have cut short since one last finished.
static unsigned overtaken;

bool tam_collect_init(void)
{
    stack_top = tam_os_map_stack(STACK_BYTES);
    return stack_top && tam_marker_init(tam_leader);
}

void tam_collect_on_own_stack(void (*function)(void *), void *argument)
{
    tam_assert_held(&tam_collector_lock);
    tam_call_on_stack(function, argument, stack_top);
}

bool tam_collect_has_callbacks(void)
{
    return tam_collect_hooks.on_start || tam_collect_hooks.on_event ||
           tam_collect_hooks.should_stop || tam_root_scan_calls_program() ||
           tam_on_marking_drained || tam_on_heap_mapped || GC_on_heap_resize ||
           tam_toggles_callback || tam_disclaim_in_use || tam_finalizers_await ||
           tam_on_thread_event || tam_sp_corrector || tam_segment_filter;
}

static bool stop_world(struct request *request)
{
    tam_edits_close();
    if (tam_world_stop(tam_collect_has_callbacks() || request->should_stop ||
                       tam_procedures_in_use() || tam_warnings_go_to_program()))
        return true;
    request->must_repeat = tam_world_stop_gave_way();
    tam_root_scan_skip();
    return false;
}

static void announce(GC_EventType event)
{
    if (tam_collect_hooks.on_event)
        tam_collect_hooks.on_event(event);
}

// Programs take a lock in their start callback and release it in their roots callback. So a pause
// that will call the roots callback calls the start callback, even if it only reads the roots.
static void announce_start(bool may_finish)
{
    if (may_finish)
        announce(GC_EVENT_START);
    if (tam_collect_hooks.on_start && (may_finish || tam_root_scan_calls_program()))
        tam_collect_hooks.on_start();
}

static enum tam_marking mark_while_stopped(const struct request *request)
{
    struct tam_pause *pause = &tam_cycle.report.last_pause;
    if (request->limit_ns)
        announce(GC_EVENT_MARK_START);
    enum tam_marking outcome = tam_cycle_mark(request->limit_ns, request->should_stop);
    tam_cycle.is_announcing_failure = request->limit_ns && outcome != TAM_MARKING_FINISHED;
    if (request->limit_ns)
        announce(GC_EVENT_MARK_END);
    pause->is_final = outcome == TAM_MARKING_FINISHED;
    if (pause->is_final)
        tam_cycle_begin_sweep(request->purpose == MAKE_ROOM);
    pause->settled_ns = tam_now_ns();
    return outcome;
}

// Returns false if it did not get as far as marking.
static bool stop_and_mark(struct request *request, enum tam_marking *outcome)
{
    struct tam_report *report = &tam_cycle.report;
    struct tam_pause *pause = &report->last_pause;
    announce(GC_EVENT_PRE_STOP_WORLD);
    *pause = (struct tam_pause){.stopping_ns = tam_now_ns()};
    if (!stop_world(request))
        return false;
    announce(GC_EVENT_POST_STOP_WORLD);
    pause->stopped_ns = tam_now_ns();
    // GC_disable takes no lock, so only now is it certain that no thread has called it.
    request->met_disable = __atomic_load_n(&GC_dont_gc, __ATOMIC_RELAXED);
    if (request->met_disable)
        tam_root_scan_skip();
    else
        *outcome = mark_while_stopped(request);
    announce(GC_EVENT_PRE_START_WORLD);
    tam_world_resume();
    pause->resumed_ns = tam_now_ns();
    announce(GC_EVENT_POST_START_WORLD);
    if (request->met_disable)
        return false;
    uint64_t ns = pause->resumed_ns - pause->stopping_ns;
    uint64_t stopped_ns = pause->settled_ns - pause->stopped_ns;
    if (report->pauses++ == 0 || stopped_ns < report->least_stopped_ns)
        report->least_stopped_ns = stopped_ns;
    report->paused_ns += ns;
    report->longest_pause_ns = tam_max(report->longest_pause_ns, ns);
    tam_ledger.times.full_ns += report->young ? 0 : ns;
    tam_ledger.times.marking_ns += pause->marked_ns - pause->stopped_ns;
    tam_ledger.times.markings++;
    return true;
}

// Entered with the heap lock, which it releases.
static void reclaim(const struct request *request)
{
    overtaken = 0;
    announce(GC_EVENT_RECLAIM_START);
    tam_cycle_release_the_dead();
    if (request->purpose == MAKE_ROOM)
        request->function(request->argument);
    tam_unlock(&tam_heap_lock);
    tam_event_paused(&tam_cycle.report);
    tam_threads_reap();
    tam_finalizers_announce();
    // A small heap is swept at once. In a large one that would only make the longest stall longer.
    size_t first_pages = tam_cycle.report.concurrent ? 0 : 2 * (size_t)TAM_SWEEP_STEP_PAGES;
    tam_cycle_sweep(request->purpose == STEP ? first_pages : SIZE_MAX);
    if (request->purpose == COLLECT || request->purpose == SHRINK)
        tam_tidy_release_now(request->purpose == SHRINK);
    announce(GC_EVENT_RECLAIM_END);
    tam_ledger_report_size_locked();
}

// A request may itself finish nothing, and come again before the next collection could. So after a
// few, that one is done in a single pause.
static void overtake_cycle(void)
{
    enum { MOST_OVERTAKEN = 2 };
    if (!tam_cycle_is_marking())
        return;
    tam_cycle_abandon();
    tam_schedule.is_urgent |= ++overtaken >= MOST_OVERTAKEN;
}

// For an automatic collection that cannot go on, and would fail again if it were tried at once.
static void put_off_cycle(void)
{
    tam_cycle_abandon();
    tam_schedule_postpone();
}

static void open_cycle(const struct request *request)
{
    // What is marked already may have died since, and the program has asked for all of it.
    if (request->purpose != STEP)
        overtake_cycle();
    if (tam_cycle_is_marking())
        return;
    tam_cycle_sweep(SIZE_MAX);
    tam_cycle_open(request->purpose == STEP && tam_schedule.next_is_young,
                   request->purpose != STEP);
}

static void collect(void *argument)
{
    struct request *request = argument;
    bool may_finish = request->limit_ns;
    if (may_finish && request->should_stop && request->should_stop()) {
        if (request->purpose == STEP)
            put_off_cycle();
        return;
    }
    open_cycle(request);
    announce_start(may_finish);
    if (may_finish) {
        tam_threads_reap();
        tam_emutls_before_collection();
        tam_weak_prepare();
    }

    tam_lock(&tam_heap_lock);
    tam_sweep_finish(); // Of what was freed by hand.
    if (may_finish)
        tam_cache_flush_mine();
    enum tam_marking outcome = TAM_MARKING_FAILED;
    bool marked = stop_and_mark(request, &outcome);
    request->finished = outcome == TAM_MARKING_FINISHED;
    if (request->finished) {
        reclaim(request);
    } else if (request->met_disable || request->must_repeat) {
        // It stays due, and keeps its rounds. Or a thread that often disables collection for a
        // moment, or takes the loader's lock, would put it off for ever.
        tam_unlock(&tam_heap_lock);
        if (!tam_cycle.report.concurrent)
            tam_cycle_abandon();
        tam_cycle.is_announcing_failure = true;
    } else {
        tam_unlock(&tam_heap_lock);
        if (marked)
            tam_event_paused(&tam_cycle.report);
        if (outcome == TAM_MARKING_UNFINISHED) {
            tam_rounds_go_on(may_finish);
        } else if (outcome == TAM_MARKING_DISTURBED) {
            request->must_repeat = request->purpose != STEP; // An automatic one is still due.
        } else {
            if (request->purpose == STEP)
                put_off_cycle();
            else
                tam_cycle_abandon();
            return;
        }
    }
    if (may_finish)
        announce(GC_EVENT_END);
}

static void hold_still(void *argument)
{
    struct request *request = argument;
    // A walk borrows the leader's marker, and must not meet objects that are dead but unswept.
    overtake_cycle();
    tam_cycle_sweep(SIZE_MAX);
    if (tam_collect_hooks.on_start)
        tam_collect_hooks.on_start();
    TAM_HEAP_LOCK_SCOPE();
    if (!stop_world(request))
        return;
    tam_sweep_finish();
    tam_client_roots_open();
    tam_client_roots_call(GC_push_other_roots);
    tam_mark_enter_pause();
    request->function(request->argument);
    tam_mark_leave_pause();
    tam_client_roots_close();
    tam_world_resume();
}

static void lock_and_serve(void *argument)
{
    struct request *request = argument;
    request->had_lock = tam_lock_within(&tam_collector_lock, LOCK_PATIENCE_NS);
    if (!request->had_lock)
        return;
    if (request->purpose == LOOK)
        tam_collect_on_own_stack(hold_still, request);
    else if (!GC_dont_gc && (request->purpose != STEP || request->moves == tam_cycle.moves))
        tam_collect_on_own_stack(collect, request);
    tam_cycle.is_announcing_failure = false;
    tam_unlock(&tam_collector_lock);
}

static bool serve(struct request request)
{
    tam_assert_not_held(&tam_collector_lock);
    int saved_errno = errno;
    int cancel_state = tam_os_defer_cancellation();
    tam_fork_catch_up();
    if (request.purpose <= SHRINK && !GC_dont_gc && tam_schedule_wants_helpers())
        tam_workers_start();
    do {
        request.must_repeat = false;
        tam_roots_enter(lock_and_serve, &request);
        if (!request.had_lock) {
            TAM_LOCK_SCOPE(); // Waits its turn without the loader's lock.
        }
    } while (!request.had_lock || request.must_repeat);
    tam_os_restore_cancellation(cancel_state);
    errno = saved_errno;
    return request.finished;
}

void tam_collect_step(uint64_t limit_ns, size_t moves)
{
    serve((struct request){.purpose = STEP,
                           .limit_ns = limit_ns,
                           .moves = moves,
                           .should_stop =
                               __atomic_load_n(&tam_collect_hooks.should_stop, __ATOMIC_RELAXED)});
}

bool tam_collect(bool shrinks, GC_stop_func should_stop)
{
    return serve((struct request){.purpose = shrinks ? SHRINK : COLLECT,
                                  .limit_ns = TAM_FOREVER,
                                  .should_stop = should_stop});
}

bool tam_collect_for_room(void (*take_room)(void *), void *argument)
{
    if (serve((struct request){.purpose = MAKE_ROOM,
                               .limit_ns = TAM_FOREVER,
                               .function = take_room,
                               .argument = argument}))
        return true;
    TAM_LOCK_SCOPE();
    tam_tidy_for_room(take_room, argument);
    return false;
}

void tam_collect_hold_still(void (*look)(void *), void *argument)
{
    serve((struct request){.purpose = LOOK, .function = look, .argument = argument});
}
