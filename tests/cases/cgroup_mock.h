// A made-up control group, for TAMIS_CGROUP.
#pragma once

#include "case.h"

static char group[] = "group-XXXXXX";

__attribute__((format(printf, 2, 3))) OUTLINE void put(const char *file, const char *format, ...)
{
    char path[64];
    snprintf(path, sizeof path, "%s/%s", group, file);
    FILE *out = fopen(path, "w");
    CHECK(out, "%s: %s", path, strerror(errno));
    va_list args;
    va_start(args, format);
    vfprintf(out, format, args);
    va_end(args);
    fclose(out);
}

OUTLINE void remove_group(void)
{
    char command[64];
    snprintf(command, sizeof command, "rm -r %s", group);
    CHECK(system(command) == 0, "rm");
}

static void *volatile live;

// With 64 MiB live, how many collections does 512 MiB of garbage take?
OUTLINE size_t count_collections(void)
{
    if (!live)
        for (size_t i = 0; i < MIB; i++) {
            void **cell = GC_MALLOC(56);
            *cell = live;
            live = cell;
        }
    usleep(150000);
    GC_gcollect();
    GC_word before = GC_get_gc_no();
    for (size_t i = 0; i < 8 * MIB; i++)
        GC_reachable_here(GC_MALLOC(56));
    return GC_get_gc_no() - before;
}
