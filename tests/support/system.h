// Loading modules, and reading the process's own figures.
#pragma once

#include "check.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// The path of something that was built or written under tests/, such as "roots/module.so".
#define BUILT(name) TEST_BUILD_DIR "/" name
#define SOURCE(name) TEST_SOURCE_DIR "/" name

OUTLINE void *load(const char *path)
{
    void *module = dlopen(path, RTLD_NOW);
    CHECK(module, "dlopen: %s", dlerror());
    return module;
}

OUTLINE void *symbol(void *module, const char *name)
{
    void *address = dlsym(module, name);
    CHECK(address, "dlsym: %s", dlerror());
    return address;
}

// Reads a size such as "VmRSS:" from /proc/self/status, in bytes.
OUTLINE size_t process_bytes(const char *field)
{
    char line[256];
    size_t kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status, "/proc/self/status: %s", strerror(errno));
    while (fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0)
            kib = strtoul(line + strlen(field), NULL, 10);
    fclose(status);
    CHECK(kib, "/proc/self/status has no %s", field);
    return kib * 1024;
}

// Whether a thread of this process is asleep in this system call.
OUTLINE bool is_asleep_in(int thread_id, long call_number)
{
    char path[64];
    char text[32] = "";
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/syscall", thread_id);
    FILE *file = fopen(path, "r");
    CHECK(file && fgets(text, sizeof text, file), "%s: %s", path, strerror(errno));
    (void)fclose(file);
    char *end;
    return strtol(text, &end, 10) == call_number && end != text;
}
