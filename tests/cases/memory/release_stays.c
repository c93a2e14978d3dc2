// Memory that was given back stays given back while the process is idle.
// khugepaged refills huge-page regions that hold any resident page, at about 1.5 MiB a second.
// Waiting for it takes minutes (release_scattered 300), so this checks that no emptied region
// invites it.
#include "case.h"

enum { OBJECTS = 200 * 1024, KEEP = 256 };

static slot objects[OBJECTS];

OUTLINE long setting(const char *path)
{
    long value = 0;
    FILE *file = fopen(path, "r");
    if (file && fscanf(file, "%ld", &value) != 1)
        value = 0;
    return value;
}

// The bytes not resident in those mappings, asked to have huge pages, that hold a survivor.
OUTLINE size_t refillable(void)
{
    char line[512];
    size_t total = 0, begin = 0, end = 0, resident = 0;
    FILE *maps = fopen("/proc/self/smaps", "r");
    CHECK(maps, "/proc/self/smaps: %s", strerror(errno));
    while (fgets(line, sizeof line, maps)) {
        size_t from, to;
        if (sscanf(line, "%zx-%zx ", &from, &to) == 2)
            begin = from, end = to;
        sscanf(line, "Rss: %zu", &resident);
        if (strncmp(line, "VmFlags:", 8) != 0 || !strstr(line, " hg"))
            continue;
        size_t regions = 0;
        for (size_t at = begin; at < end; at += 2 * MIB)
            for (size_t i = 0; i < OBJECTS; i += KEEP)
                if ((size_t)objects[i] - at < 2 * MIB) {
                    regions++;
                    break;
                }
        if (regions * 2 * MIB > resident * 1024)
            total += regions * 2 * MIB - resident * 1024;
    }
    fclose(maps);
    return total;
}

int main(void)
{
    GC_INIT();
    for (size_t i = 0; i < OBJECTS; i++)
        CHECK((objects[i] = GC_MALLOC(1000)), "GC_malloc returned NULL");
    for (size_t i = 0; i < OBJECTS; i++)
        if (i % KEEP)
            objects[i] = NULL;
    for (int i = 0; i < 3; i++) {
        scrub();
        GC_gcollect_and_unmap();
    }
    size_t resident = process_bytes("VmRSS:");
    CHECK(resident < 64 * MIB, "%zu MiB are resident with 1 MiB live", resident / MIB);
    if (setting("/sys/kernel/mm/transparent_hugepage/khugepaged/max_ptes_none") > 256)
        CHECK(refillable() < 32 * MIB, "%zu MiB are resident, but the kernel will refill %zu more",
              resident / MIB, refillable() / MIB);
    return pass();
}
