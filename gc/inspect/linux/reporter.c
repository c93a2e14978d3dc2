#include "gc/inspect/linux/reporter.h"

#include "gc/inspect/linux/snapshot.h"
#include "gc/mark/workers.h"
#include "gc/os/lock.h"
#include "gc/os/settings.h"
#include "gc/os/system.h"
#include "roots/threads/lifetime.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define TICK_NS (200 * TAM_NS_PER_MS)

// Checkpoints take no more than this part of the time, however large the profile.
enum { CHECKPOINT_SHARE = 50 };

static uint64_t interval_ns; // Between snapshots, or 0 for no timer.

static void show_state(const char *state, unsigned requests)
{
    char name[32];
    (void)snprintf(name, sizeof name, TAM_REPORTER_PREFIX "%s %u", state,
                   requests % TAM_REPORTER_COUNT_LIMIT);
    tam_syscall(SYS_prctl, PR_SET_NAME, name);
}

static bool await_request(uint64_t ns)
{
    sigset_t request;
    sigemptyset(&request);
    sigaddset(&request, TAM_REQUEST_SIGNAL);
    struct timespec timeout = {.tv_nsec = (long)ns};
    if (sigtimedwait(&request, NULL, &timeout) == TAM_REQUEST_SIGNAL)
        return true;
    if (errno != EAGAIN && errno != EINTR) // A sandbox refuses the call.
        tam_sleep(ns);
    return false;
}

// A process whose main thread has called pthread_exit ends with its last thread, so this one must
// not stay behind. The test opens no descriptor, whose number the program might be counting on.
static bool is_last_thread(void)
{
    enum { OTHER_LINKS = 2, THIS_AND_MAIN = 2 };
    char first;
    struct stat threads;
    return readlink("/proc/self/exe", &first, 1) < 0 && stat("/proc/self/task", &threads) == 0 &&
           threads.st_nlink <= OTHER_LINKS + THIS_AND_MAIN;
}

static void serve(void *unused)
{
    (void)unused;
    unsigned requests = 0;
    show_state(TAM_REPORTER_DONE, requests);
    uint64_t last_snapshot = tam_now_ns();
    uint64_t next_checkpoint = 0;
    while (!is_last_thread()) {
        uint64_t to_timer =
            interval_ns ? tam_saturating_sub(interval_ns, tam_now_ns() - last_snapshot) : TICK_NS;
        bool is_asked = await_request(tam_min(to_timer, TICK_NS));
        uint64_t now = tam_now_ns();
        if (is_asked) {
            show_state(TAM_REPORTER_BUSY, ++requests);
            show_state(tam_snapshot_take() ? TAM_REPORTER_DONE : TAM_REPORTER_FAILED, requests);
        } else if (interval_ns && now - last_snapshot >= interval_ns) {
            tam_snapshot_take();
            last_snapshot = tam_now_ns();
        } else if (now >= next_checkpoint) {
            tam_snapshot_checkpoint();
            next_checkpoint = now + CHECKPOINT_SHARE * (tam_now_ns() - now);
        }
    }
}

static void read_interval(void)
{
    static bool is_read;
    const char *text = is_read ? NULL : tam_setting_text("TAMIS_SNAPSHOT_INTERVAL");
    is_read = true;
    if (text && !tam_read_interval(text, &interval_ns))
        tam_complain("ignoring TAMIS_SNAPSHOT_INTERVAL=\"%.100s\": expected a time such as 30, "
                     "500ms, 10min or 1h",
                     text);
}

void tam_reporter_start(void)
{
    read_interval();
    // Without /proc nobody could find it.
    bool is_wanted =
        interval_ns || (tam_workers_may_start_threads() && access("/proc/self/task", F_OK) == 0);
    if (is_wanted && !tam_thread_start_internal(serve, NULL))
        tam_complain("cannot start the thread that takes snapshots");
}
