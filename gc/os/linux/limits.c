#include "gc/os/limits.h"

#include "gc/os/message.h"
#include "gc/os/settings.h"
#include "gc/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

enum { PATH_BYTES = 512, FILE_BYTES = 4096 };

// From TAMIS_CGROUP, or empty.
static char chosen_group[PATH_BYTES];

static bool read_group_file(const char *group, const char *file, char *text, size_t capacity)
{
    char path[PATH_BYTES + 32];
    (void)snprintf(path, sizeof path, "%s/%s", group, file);
    return tam_read_file(path, text, capacity);
}

static size_t number_after(const char *label, const char *text, size_t otherwise)
{
    const char *at = strstr(text, label);
    size_t number;
    return at && tam_read_digits(at + strlen(label), &number) ? number : otherwise;
}

// Reads the number at the start of a group's file, or the one after `label` in it.
// SIZE_MAX stands for "max", -1 and anything missing.
static size_t read_number(const char *group, const char *file, const char *label)
{
    char text[64];
    return read_group_file(group, file, text, sizeof text) ? number_after(label, text, SIZE_MAX)
                                                           : SIZE_MAX;
}

static bool has_limit_files(const char *group)
{
    static const char *const files[] = {"memory.max", "memory.high", "memory.limit_in_bytes",
                                        "cpu.max", "cpu.cfs_quota_us"};
    char text[64];
    for (size_t i = 0; i < TAM_COUNT(files); i++)
        if (read_group_file(group, files[i], text, sizeof text))
            return true;
    return false;
}

void tam_os_choose_group(void)
{
    const char *group = tam_setting_text("TAMIS_CGROUP");
    if (!group)
        return;
    long folder = strlen(group) >= PATH_BYTES
                      ? -ENAMETOOLONG
                      : tam_syscall(SYS_openat, AT_FDCWD, group, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        tam_complain("ignoring TAMIS_CGROUP=\"%.200s\": expected a control group's folder: %s",
                     group, strerror((int)-folder));
        return;
    }
    tam_syscall(SYS_close, folder);
    (void)snprintf(chosen_group, sizeof chosen_group, "%s", group);
    // It stays chosen, since the files appear when a controller is enabled for the group.
    if (!has_limit_files(group))
        tam_complain(
            "TAMIS_CGROUP=\"%.200s\" sets no limit: expected a readable file in it such as "
            "memory.max or cpu.max",
            group);
}

// Finds the process's group in the version 1 hierarchy of a controller, or else in the unified one.
// Returns the length of the part of `group` that is the mount point.
static size_t find_group(const char *controller, char group[PATH_BYTES])
{
    if (chosen_group[0])
        return (size_t)snprintf(group, PATH_BYTES, "%s", chosen_group);

    char text[FILE_BYTES];
    char name[32];
    if (!tam_read_file("/proc/self/cgroup", text, sizeof text))
        text[0] = 0;
    (void)snprintf(name, sizeof name, ":%s", controller);
    const char *line = strstr(text, name);
    while (line && !strchr(":,", line[strlen(name)]))
        line = strstr(line + 1, name);
    int mount = snprintf(group, PATH_BYTES, "/sys/fs/cgroup/%s", line ? controller : "");
    line = line ? line : strstr(text, "0::");
    const char *path = line ? strchr(line, '/') : NULL;
    if (path)
        (void)snprintf(group + mount, PATH_BYTES - (size_t)mount, "%.*s", (int)strcspn(path, "\n"),
                       path);
    return (size_t)mount;
}

static size_t least_over_ancestors(const char *controller, size_t (*measure)(const char *group))
{
    char group[PATH_BYTES];
    size_t mount = find_group(controller, group);
    size_t least = measure(group);
    for (char *slash; (slash = strrchr(group + mount, '/'));) {
        *slash = 0;
        least = tam_min(least, measure(group));
    }
    return least;
}

static size_t quota_processors(const char *group)
{
    size_t quota = read_number(group, "cpu.max", "");
    bool unified = quota != SIZE_MAX;
    if (!unified && (quota = read_number(group, "cpu.cfs_quota_us", "")) == SIZE_MAX)
        return SIZE_MAX;
    size_t period =
        unified ? read_number(group, "cpu.max", " ") : read_number(group, "cpu.cfs_period_us", "");
    return period && period != SIZE_MAX ? (quota + period / 2) / period : SIZE_MAX;
}

size_t tam_os_processors(void)
{
    cpu_set_t allowed[8] = {0};
    // The main thread stands for the process. The caller may be pinned for reasons of its own.
    tam_syscall(SYS_sched_getaffinity, tam_syscall(SYS_getpid), sizeof allowed, allowed);
    size_t count = (size_t)CPU_COUNT_S(sizeof allowed, allowed);
    return count <= 1 ? 1
                      : tam_max(tam_min(count, least_over_ancestors("cpu", quota_processors)), 1);
}

// What one version of control groups calls things. All figures include the groups below.
struct memory_names {
    const char *limit;    // Past it the kernel kills.
    const char *throttle; // Past it the kernel slows the group to a crawl. May be NULL.
    const char *usage;
    const char *active, *inactive, *dirty, *writeback; // Lines of memory.stat.
};

static const struct memory_names versions[] = {
    {"memory.max", "memory.high", "memory.current", "\nactive_file ", "\ninactive_file ",
     "\nfile_dirty ", "\nfile_writeback "},
    {"memory.limit_in_bytes", NULL, "memory.usage_in_bytes", "\ntotal_active_file ",
     "\ntotal_inactive_file ", "\ntotal_dirty ", "\ntotal_writeback "},
};

// The page cache that the kernel can drop at once. Unlike the total called "file" or "cache", the
// two lists leave out shared memory, tmpfs and locked pages.
static size_t clean_cache(const char *group, const struct memory_names *names)
{
    char text[FILE_BYTES] = "\n"; // So that the first line starts as the others do.
    if (!read_group_file(group, "memory.stat", text + 1, sizeof text - 1))
        return 0;
    size_t listed = number_after(names->active, text, 0) + number_after(names->inactive, text, 0);
    size_t unwritten =
        number_after(names->dirty, text, 0) + number_after(names->writeback, text, 0);
    return tam_saturating_sub(listed, unwritten);
}

static size_t group_room(const char *group)
{
    for (size_t i = 0; i < TAM_COUNT(versions); i++) {
        const struct memory_names *names = &versions[i];
        size_t limit = read_number(group, names->limit, "");
        if (names->throttle)
            limit = tam_min(limit, read_number(group, names->throttle, ""));
        if (limit >= SIZE_MAX / 4) // Version 1 writes "no limit" as a huge number.
            continue;
        size_t usage = read_number(group, names->usage, "");
        if (usage != SIZE_MAX)
            return tam_saturating_sub(limit, tam_saturating_sub(usage, clean_cache(group, names)));
    }
    return SIZE_MAX;
}

size_t tam_os_memory_room(void)
{
    return least_over_ancestors("memory", group_room);
}
