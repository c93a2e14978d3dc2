#include "gc/os/linux/maps.h"

#include "gc/os/linux/lines.h"
#include "gc/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

// The kernel's struct procmap_query, which is newer than many headers.
struct query {
    uint64_t size, flags, address;
    uint64_t begin, end, permissions, page_bytes, offset, inode;
    uint32_t device_major, device_minor, name_bytes, build_id_bytes;
    uint64_t name, build_id;
};

enum { READABLE = 1, WRITABLE = 2, SHARED = 8, COVERING_OR_NEXT = 0x10 };

#define REQUEST_QUERY _IOWR('f', 17, struct query)

struct walk {
    const char *from; // Moves past each mapping that has been visited.
    bool only_shared;
    tam_mapping_visitor *visit;
    void *context;
};

static bool offer(struct walk *walk, const struct tam_mapping *mapping, const char *name)
{
    if (mapping->end <= walk->from || (walk->only_shared && !mapping->shared))
        return true;
    walk->from = mapping->end;
    return walk->visit(mapping, name, walk->context);
}

static bool walk_by_queries(struct walk *walk, long file)
{
    char name[PATH_MAX];
    for (;;) {
        struct query query = {
            .size = sizeof query, .flags = COVERING_OR_NEXT, .address = (uintptr_t)walk->from};
        name[0] = 0;
        if (walk->only_shared) {
            query.flags |= SHARED;
            query.name = (uintptr_t)name;
            query.name_bytes = sizeof name;
        }
        long result = tam_syscall(SYS_ioctl, file, REQUEST_QUERY, &query);
        if (result != 0 || (const char *)query.end <= walk->from)
            return result == -ENOENT;
        struct tam_mapping mapping = {
            .begin = (char *)query.begin,
            .end = (char *)query.end,
            .inode = query.inode,
            .readable = query.permissions & READABLE,
            .writable = (query.permissions & (READABLE | WRITABLE)) == (READABLE | WRITABLE),
            .shared = query.permissions & SHARED,
        };
        if (!offer(walk, &mapping, name))
            return true;
    }
}

static char *skip_field(char *text)
{
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

// A line is "begin-end permissions offset device inode name".
static bool offer_line(char *line, void *walk)
{
    struct tam_mapping mapping;
    mapping.begin = (char *)strtoul(line, &line, 16);
    mapping.end = (char *)strtoul(line + 1, &line, 16);
    char *permissions = skip_field(line);
    mapping.readable = permissions[0] == 'r';
    mapping.writable = strncmp(permissions, "rw", 2) == 0;
    mapping.shared = permissions[3] == 's';
    char *inode = skip_field(skip_field(skip_field(permissions)));
    mapping.inode = strtoul(inode, NULL, 10);
    return offer(walk, &mapping, skip_field(inode));
}

bool tam_os_visit_mappings(const void *from, bool only_shared, tam_mapping_visitor *visit,
                           void *context)
{
    // /proc/self has no address space once the main thread has exited.
    static const char path[] = "/proc/thread-self/maps";
    long file = tam_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    struct walk walk = {from, only_shared, visit, context};
    bool done = walk_by_queries(&walk, file);
    tam_syscall(SYS_close, file);
    return done || tam_visit_lines(path, offer_line, &walk);
}
