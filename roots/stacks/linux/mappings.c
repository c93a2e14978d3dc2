#include "roots/stacks/linux/mappings.h"

#include "gc/os/memory.h"
#include "gc/os/system.h"
#include "gc/os/vector.h"
#include "roots/stacks/linux/peek.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#define PAGE_PRESENT_OR_SWAPPED (UINT64_C(3) << 62)

static TAM_VECTOR(struct tam_mapping) mappings;
static bool mappings_read;

static bool pagemap_tried;
static long pagemap = -1;

// /proc/self has no address space once the main thread has exited.
static long open_proc_file(const char *path)
{
    return tam_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

// A line is "begin-end permissions offset device inode path".
static bool add_mapping(char *line)
{
    struct tam_mapping mapping;
    mapping.begin = (char *)strtoul(line, &line, 16);
    mapping.end = (char *)strtoul(line + 1, &line, 16);
    mapping.anonymous = strstr(line, "p 00000000 00:00 0 ") == line + strlen(" rw-");
    return line[1] != 'r' || tam_vector_push(&mappings, mapping);
}

static bool read_mappings(long file)
{
    char text[4096];
    char line[96] = ""; // Holds all but the path.
    size_t length = 0;
    long got;
    while ((got = tam_syscall(SYS_read, file, text, sizeof text)) > 0) {
        for (long i = 0; i < got; i++) {
            if (text[i] == '\n') {
                line[length] = 0;
                length = 0;
                if (!add_mapping(line))
                    return false;
            } else if (length < sizeof line - 1) {
                line[length++] = text[i];
            }
        }
    }
    return got == 0;
}

static void load_mappings(void)
{
    mappings_read = true;
    long file = open_proc_file("/proc/thread-self/maps");
    if (file < 0)
        return;
    if (!read_mappings(file))
        mappings.count = 0;
    tam_syscall(SYS_close, file);
}

// Finds at least the mapping, and perhaps its neighbours too.
static struct tam_mapping probe_mapping(char *address)
{
    size_t page = tam_os_page_size();
    char *begin = (char *)tam_align_down((uintptr_t)address, page);
    if (!tam_is_readable(begin))
        begin += page;
    char *end = begin;
    while (tam_is_readable(end))
        end += page;
    return (struct tam_mapping){begin, end, false};
}

struct tam_mapping tam_mapping_above(char *address)
{
    if (!mappings_read && !tam_is_emulated())
        load_mappings();
    size_t low = 0;
    for (size_t high = mappings.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (mappings.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == mappings.count)
        return probe_mapping(address);

    // A data segment is the end of a file's mapping followed by an anonymous one.
    struct tam_mapping found = mappings.items[low];
    const struct tam_mapping *next = &mappings.items[low + 1];
    if (!found.anonymous && low + 1 < mappings.count && next->begin == found.end && next->anonymous)
        found.end = next->end;
    return found;
}

char *tam_next_touched_pages(char **begin, char *end)
{
    if (!pagemap_tried && !tam_is_emulated())
        pagemap = open_proc_file("/proc/thread-self/pagemap");
    pagemap_tried = true;

    size_t page_size = tam_os_page_size();
    size_t page = (uintptr_t)*begin / page_size;
    size_t end_page = tam_align_up((uintptr_t)end, page_size) / page_size;
    bool in_run = false;
    while (page < end_page) {
        uint64_t entries[512];
        size_t count = tam_min(TAM_COUNT(entries), end_page - page);
        if (tam_syscall(SYS_pread64, pagemap, entries, count * sizeof *entries,
                        page * sizeof *entries) != (long)(count * sizeof *entries))
            return end;
        for (size_t i = 0; i < count; i++, page++) {
            if (entries[i] & PAGE_PRESENT_OR_SWAPPED)
                in_run = true;
            else if (in_run)
                return (char *)(page * page_size);
            else
                *begin = (char *)tam_min((page + 1) * page_size, (uintptr_t)end);
        }
    }
    return end;
}

void tam_mappings_forget(void)
{
    mappings.count = 0;
    mappings_read = false;
    if (pagemap >= 0)
        tam_syscall(SYS_close, pagemap);
    pagemap = -1;
    pagemap_tried = false;
}
