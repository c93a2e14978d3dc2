#include "gc/cycle/report.h"

#include "gc/heap/pages.h"
#include "gc/inspect/stats.h"
#include "gc/inspect/trace.h"
#include "gc/os/message.h"

bool tam_report_logs;

static void log_report(const struct tam_report *report, size_t number)
{
    tam_print(
        tam_outlets.log_fd,
        "Tamis: collection %zu (%s): pause %lu us (stop %lu, mark %lu, weak %lu, sweep %lu, "
        "resume %lu), roots %zu KiB, live %zu KiB, heap %zu KiB\n",
        number, report->young ? "young" : "full", (report->resumed_ns - report->stopping_ns) / 1000,
        (report->stopped_ns - report->stopping_ns) / 1000,
        (report->marked_ns - report->stopped_ns) / 1000,
        (report->settled_ns - report->marked_ns) / 1000,
        (report->swept_ns - report->settled_ns) / 1000,
        (report->resumed_ns - report->swept_ns) / 1000, tam_report_root_bytes(report) / TAM_KIB,
        tam_census_total(report->live) / TAM_KIB, tam_footprint.resident / TAM_KIB);
}

void tam_report_publish(const struct tam_report *report, size_t number)
{
    tam_stats_add(report);
    tam_trace_add(report, number);
    if (tam_report_logs)
        log_report(report, number);
}
