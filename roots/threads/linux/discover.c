#include "roots/threads/linux/discover.h"

#include "gc/os/message.h"
#include "gc/os/system.h"
#include "gc/os/vector.h"
#include "roots/stacks/peek.h"
#include "roots/threads/linux/hold.h"
#include "roots/threads/linux/libc.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

struct listing {
    size_t tasks;
    bool has_self;
};

struct list_state {
    uintptr_t newest[2];
    uint64_t changes;
};

static struct list_state all_known_in;
static TAM_VECTOR(struct tam_listed_thread) idle_descriptors;
static bool found_new;
static bool out_of_memory;
static bool looks_for_starting; // With libc's list locked.
static bool found_starting;
// The process whose main thread has exited. That thread stays in /proc as a zombie.
static int leaderless_process;

static bool runs_no_code(int id, pthread_t handle)
{
    struct tam_task_status status = {0};
    bool is_leader = id == tam_process_id;
    bool is_zombie = tam_task_status(id, &status)
                         ? status.state == 'Z'
                         : is_leader && handle && tam_thread_id_of(handle) == 0;
    if (is_zombie && is_leader)
        leaderless_process = id;
    return is_zombie || status.is_kernel_worker;
}

bool tam_thread_will_never_answer(const struct tam_thread *thread)
{
    pthread_t handle = __atomic_load_n(&thread->handle, __ATOMIC_RELAXED);
    return !tam_thread_exists(thread->id) ||
           (thread->id == tam_process_id && runs_no_code(thread->id, handle));
}

static bool adopt(int id, pthread_t handle)
{
    struct tam_thread *thread = tam_thread_add(id);
    out_of_memory |= !thread;
    if (!thread)
        return false;
    thread->listed_handle = handle;
    if (!tam_thread_hold(thread)) {
        tam_thread_bury(thread);
        return false;
    }
    found_new = true;
    return true;
}

static bool on_descriptor(struct tam_listed_thread listed)
{
    pthread_t handle = listed.handle;
    int id = listed.id;
    found_starting |= id == 0 && looks_for_starting && tam_libc_may_be_starting(handle);
    if (id == 0 || tam_thread_by_id(id) || id == leaderless_process || !adopt(id, handle))
        out_of_memory |= !tam_vector_push(&idle_descriptors, listed);
    return !out_of_memory;
}

// The directory has a link for each task. Returns 0 if there is no /proc.
static size_t count_tasks(void)
{
    struct stat status;
    if (tam_syscall(SYS_newfstatat, AT_FDCWD, TAM_TASKS, &status, 0) < 0)
        return 0;
    return tam_saturating_sub(status.st_nlink, 2);
}

static void on_task(int id, struct listing *listing)
{
    listing->tasks++;
    listing->has_self |= id == tam_self->id;
    if (!tam_thread_by_id(id) && id != leaderless_process && !runs_no_code(id, 0))
        adopt(id, 0);
}

static bool read_tasks(long directory, struct listing *listing)
{
    char entries[2048] __attribute__((aligned(8)));
    long bytes;
    while ((bytes = tam_syscall(SYS_getdents64, directory, entries, sizeof entries)) > 0) {
        for (long at = 0; at < bytes;) {
            const struct dirent *entry = (const void *)(entries + at);
            at += entry->d_reclen;
            if (entry->d_name[0] != '.')
                on_task((int)strtol(entry->d_name, NULL, 10), listing);
        }
    }
    return bytes == 0;
}

// Returns their number, or 0 if they cannot be listed.
static size_t list_tasks(void)
{
    long directory =
        tam_syscall(SYS_openat, AT_FDCWD, TAM_TASKS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return 0;
    struct listing listing = {0};
    bool complete = read_tasks(directory, &listing);
    tam_syscall(SYS_close, directory);
    // The /proc of another namespace has other numbers.
    return complete && listing.has_self ? listing.tasks : 0;
}

// No held thread can exit, so if the numbers agree there is no other.
static bool all_have_records(size_t tasks)
{
    return tasks == tam_thread_count + (leaderless_process == tam_process_id);
}

static enum tam_discovery ask_kernel(struct tam_search *search, size_t count)
{
    if (all_have_records(count))
        return TAM_FOUND_ALL;
    // An emulator has threads of its own, which never answer.
    if (tam_libc_lists_running_threads() && (count == 0 || tam_is_emulated()))
        return TAM_FOUND_ALL;

    size_t listed = list_tasks();
    if (out_of_memory)
        return TAM_CANNOT_TELL;
    if (found_new)
        return TAM_LOOK_AGAIN;
    if (listed == 0)
        return tam_libc_lists_running_threads() ? TAM_FOUND_ALL : TAM_CANNOT_TELL;
    // A listing skips tasks when others exit under it.
    bool steady = listed == count || listed == search->tasks_listed;
    search->tasks_listed = listed;
    return steady ? TAM_FOUND_ALL : TAM_LOOK_AGAIN;
}

// It misses the cache once for each thread, so it is left out if it could find nothing.
static bool walk_libc_list(bool is_still)
{
    struct list_state now = {.changes = tam_thread_changes};
    // The last walk found only threads that still have records, and libc has added none since.
    if (tam_libc_newest_threads(now.newest) && memcmp(&now, &all_known_in, sizeof now) == 0)
        return true;
    bool steady = tam_libc_list_threads(on_descriptor, is_still);
    if (steady && !found_new && idle_descriptors.count == 0)
        all_known_in = now;
    return steady;
}

// A thread that is to be suspended becomes known.
static bool adopt_by_request(pthread_t handle)
{
    int id = handle ? tam_thread_id_of(handle) : 0;
    return id > 0 && !tam_thread_by_id(id) && adopt(id, handle);
}

enum tam_discovery tam_discover_threads(struct tam_search *search)
{
    if (tam_only_known_threads)
        return adopt_by_request(tam_holding.request->must_park) ? TAM_LOOK_AGAIN : TAM_FOUND_ALL;
    looks_for_starting = search->creators_run;
    found_starting = false;
    found_new = false;
    out_of_memory = false;
    idle_descriptors.count = 0;
    size_t tasks = count_tasks();
    bool is_still =
        all_have_records(tasks) && (search->creators_run || !tam_holding.any_left_running);
    bool steady = !tam_libc_lists_running_threads() || walk_libc_list(is_still);
    if (out_of_memory)
        return TAM_CANNOT_TELL;
    if (found_new || !steady)
        return TAM_LOOK_AGAIN;
    if (found_starting)
        return TAM_ONE_IS_STARTING;

    static bool warned;
    enum tam_discovery discovery = ask_kernel(search, tasks);
    if (discovery == TAM_CANNOT_TELL && !out_of_memory && !warned) {
        warned = true;
        tam_complain("not collecting while " TAM_TASKS " cannot be read");
    }
    return discovery;
}

void tam_report_idle_descriptors(const struct tam_visit *visit)
{
    for (size_t i = 0; i < idle_descriptors.count; i++) {
        const struct tam_listed_thread *listed = &idle_descriptors.items[i];
        tam_libc_report_result(listed->stays_mapped ? tam_report : tam_report_copy, visit,
                               listed->handle);
    }
    for (struct tam_thread *thread = tam_dead_threads; thread; thread = thread->next)
        if (tam_thread_may_await_join(thread))
            tam_libc_report_result(tam_report_copy, visit, thread->handle);
}
