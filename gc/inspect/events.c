// Passes the core's events on to the tools that are turned on.
#include "gc/cycle/events.h"

#include "gc/inspect/inspect.h"
#include "gc/inspect/leaks.h"
#include "gc/inspect/profile.h"
#include "gc/inspect/stats.h"
#include "gc/inspect/trace.h"
#include "gc/inspect/verify.h"

void tam_event_marking(void)
{
    if (tam_verifying)
        tam_verify_marking();
}

void tam_event_settling(const struct tam_report *report, void (*settle)(void))
{
    if (tam_verifying)
        tam_verify_marks(report, settle);
    else
        settle();
}

void tam_event_marked(const struct tam_report *report)
{
    tam_leaks_gather(GC_find_leak);
    if (tam_sample_period)
        tam_profile_drop_dead(report->young);
    if (tam_verifying)
        tam_verify_poison_dead();
}

void tam_event_sweeping(const struct tam_report *report)
{
    if (tam_verifying)
        tam_verify_sweep(report);
}

void tam_event_resumed(void)
{
    tam_leaks_report();
}

void tam_event_paused(const struct tam_report *report)
{
    tam_stats_add_pause(&report->last_pause);
    tam_trace_add_pause(report);
}

void tam_event_collected(const struct tam_report *report, size_t number)
{
    tam_stats_add(report);
    tam_trace_add(report, number);
    if (tam_inspect_logs)
        tam_stats_log(report, number);
}

void tam_event_sampled(struct tam_object object, size_t weight)
{
    tam_profile_add(object, weight);
}

void tam_event_sample_freed(struct tam_object object)
{
    tam_profile_forget(object);
}

void tam_event_poison(struct tam_object object)
{
    tam_verify_poison(object);
}
