#include "gc/run/snapshot.h"

#include "gc/inspect/linux/reporter.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    POLL_US = 5000,
    START_POLLS = 400, // A process that has just started gets this long to start its reporter.
};

struct reporter {
    int process;
    int thread;
    char state[8];
    long requests;
};

// False if the thread is gone, or is no reporter.
static bool read_state(struct reporter *reporter)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/comm", reporter->process, reporter->thread);
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    char count[8];
    bool is_reporter =
        fscanf(file, TAM_REPORTER_PREFIX "%4[a-z] %4[0-9]", reporter->state, count) == 2;
    fclose(file);
    if (is_reporter)
        reporter->requests = strtol(count, NULL, 10);
    return is_reporter;
}

static bool is_in(const struct reporter *reporter, const char *state)
{
    return strcmp(reporter->state, state) == 0;
}

static bool find_thread(struct reporter *reporter)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", reporter->process);
    DIR *threads = opendir(path);
    bool is_found = false;
    for (struct dirent *each; threads && !is_found && (each = readdir(threads));) {
        reporter->thread = (int)strtol(each->d_name, NULL, 10);
        is_found = read_state(reporter);
    }
    if (threads)
        closedir(threads);
    return is_found;
}

static bool find_reporter(struct reporter *reporter)
{
    for (int polls = 0; polls < START_POLLS; polls++) {
        if (kill(reporter->process, 0) != 0) {
            warn("cannot ask process %d", reporter->process);
            return false;
        }
        if (find_thread(reporter))
            return true;
        usleep(POLL_US);
    }
    warnx("process %d takes no snapshots: it needs --profile or --retention, must have begun to "
          "use the collector, and must not have GC_MARKERS=1",
          reporter->process);
    return false;
}

// A snapshot that is under way may be older than the request, so the next one is awaited.
static bool await_next(struct reporter *reporter)
{
    for (long before = reporter->requests; read_state(reporter); usleep(POLL_US)) {
        long begun =
            (reporter->requests - before + TAM_REPORTER_COUNT_LIMIT) % TAM_REPORTER_COUNT_LIMIT;
        if (begun > 1 || (begun == 1 && !is_in(reporter, TAM_REPORTER_BUSY)))
            return true;
    }
    return false;
}

bool request_snapshot(int process)
{
    struct reporter reporter = {.process = process};
    if (!find_reporter(&reporter))
        return false;
    if (syscall(SYS_tgkill, process, reporter.thread, TAM_REQUEST_SIGNAL) != 0)
        warn("cannot ask process %d", process);
    else if (!await_next(&reporter))
        warnx("process %d ended before it answered", process);
    else if (is_in(&reporter, TAM_REPORTER_FAILED))
        warnx("process %d could not write a snapshot; its standard error says why", process);
    else
        return printf("Process %d has written its snapshot.\n", process) > 0;
    return false;
}
