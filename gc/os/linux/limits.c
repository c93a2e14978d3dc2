#include "gc/os/limits.h"

#include "gc/os/settings.h"
#include "gc/os/system.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

enum { PATH_BYTES = 512 };

// Reads the number at the start of a group's file, or the one after `label` in it.
// SIZE_MAX stands for "max", -1 and anything missing.
static size_t read_number(const char *group, const char *file, const char *label)
{
    char path[PATH_BYTES + 32];
    char text[2048];
    (void)snprintf(path, sizeof path, "%s/%s", group, file);
    const char *at = tam_read_file(path, text, sizeof text) ? strstr(text, label) : NULL;
    size_t number;
    return at && tam_read_digits(at + strlen(label), &number) ? number : SIZE_MAX;
}

// Finds the process's group in the version 1 hierarchy of a controller, or else in the unified one.
// Returns the length of the part of `group` that is the mount point.
static size_t find_group(const char *controller, char group[PATH_BYTES])
{
    const char *chosen = tam_setting_text("TAMIS_CGROUP");
    if (chosen)
        return (size_t)snprintf(group, PATH_BYTES, "%.500s", chosen);

    char text[4096];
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
    tam_syscall(SYS_sched_getaffinity, 0, sizeof allowed, allowed);
    size_t count = (size_t)CPU_COUNT_S(sizeof allowed, allowed);
    return count <= 1 ? 1
                      : tam_max(tam_min(count, least_over_ancestors("cpu", quota_processors)), 1);
}

static size_t group_room(const char *group)
{
    static const struct {
        const char *limit, *usage, *cache;
    } versions[] = {
        {"memory.max", "memory.current", "\ninactive_file "},
        {"memory.limit_in_bytes", "memory.usage_in_bytes", "\ntotal_inactive_file "},
    };
    for (size_t i = 0; i < TAM_COUNT(versions); i++) {
        size_t limit = read_number(group, versions[i].limit, "");
        if (limit >= SIZE_MAX / 4) // Version 1 writes "no limit" as a huge number.
            continue;
        size_t usage = read_number(group, versions[i].usage, "");
        size_t cache = read_number(group, "memory.stat", versions[i].cache);
        if (usage != SIZE_MAX)
            return tam_saturating_sub(limit,
                                      tam_saturating_sub(usage, cache == SIZE_MAX ? 0 : cache));
    }
    return SIZE_MAX;
}

size_t tam_os_memory_room(void)
{
    return least_over_ancestors("memory", group_room);
}
