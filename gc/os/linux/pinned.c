// The kernel cannot be asked whether a page is pinned. It counts some pinned memory in VmPin, but
// new kernels leave out what a privileged process registers with io_uring. So rings are found by
// their mappings, which is cheap however many descriptors there are, and each is asked for its
// buffers through /proc. A ring with no mapping, AF_XDP and VFIO show only as descriptors. Those
// are all examined if the kernel's counts, and what the threads say, allow that there is one.
#include "gc/os/pinned.h"

#include "gc/os/linux/lines.h"
#include "gc/os/linux/maps.h"
#include "gc/os/linux/pinned.h"
#include "gc/os/linux/ring_users.h"
#include "gc/os/linux/rings.h"
#include "gc/os/lock.h"
#include "gc/os/memory.h"
#include "gc/os/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>

// The kernel counts the whole of a huge page, however little of it a buffer has.
#define HUGE_PAGE (2 * TAM_MIB)
// Twice the block layer's usual timeout.
#define LONGEST_READ (60 * TAM_NS_PER_S)
enum { MOST_DESCRIPTORS_SEARCHED = 256, LINES_OF_A_SLOW_DESCRIPTION = 256, TRIES_PER_RING = 3 };

struct query {
    void (*visit)(const char *begin, const char *end, void *context);
    void *context;
    size_t table_size;     // Of descriptors.
    size_t locked_kib;     // VmLck, which VFIO adds to.
    size_t counted_bytes;  // VmPin.
    size_t reported_bytes; // At least what the kernel counts for the reported buffers.
    size_t spanned_bytes;  // What it counts for them if none is in a huge page.
    bool has_status;
    bool has_aio;
    bool has_closed_ring;
    bool has_mapped_socket;
};

// The table that the latest query had to search, or 0. The next is likely to want the same.
static size_t searched_table_size;
// Counts of gc/os/linux/ring_users.h's doubts. A search settles those raised before it began.
static uint64_t doubts_before_search;
static uint64_t doubts_settled;
// Some query has done without a search only because no thread had used a ring. Atomic.
static bool has_trusted_threads;

// The part of a ring's description that has been read.
struct description {
    struct query *query;
    size_t lines;
    bool has_files;
    bool has_buffer_count;
    size_t buffers_left;
};

static bool read_field(const char *line, const char *label, size_t *number)
{
    if (strncmp(line, label, strlen(label)) != 0)
        return false;
    *number = strtoul(line + strlen(label), NULL, 10);
    return true;
}

static bool read_status_line(char *line, void *context)
{
    struct query *query = context;
    read_field(line, "FDSize:", &query->table_size);
    read_field(line, "VmLck:", &query->locked_kib);
    size_t kib = 0;
    query->has_status = read_field(line, "VmPin:", &kib);
    query->counted_bytes = kib * TAM_KIB;
    return !query->has_status;
}

static bool note_mapping(const struct tam_mapping *mapping, const char *name, void *context)
{
    struct query *query = context;
    query->has_aio |= strncmp(name, "/[aio]", strlen("/[aio]")) == 0;
    query->has_mapped_socket |= strncmp(name, "socket:", strlen("socket:")) == 0;
    if (strcmp(name, TAM_RING_NAME) != 0)
        return true;
    struct tam_ring *ring = tam_ring_with_inode(mapping->inode, query->table_size);
    if (ring)
        ring->mapped = true;
    query->has_closed_ring = !ring;
    return ring;
}

// A buffer's line is "index: 0xaddress/length", or "index: <none>".
static bool report_buffer(struct query *query, char *line)
{
    (void)strtoul(line, &line, 10);
    if (*line != ':')
        return false;
    uintptr_t begin = strtoul(line + 1, &line, 16);
    uintptr_t end = *line == '/' ? begin + strtoul(line + 1, NULL, 10) : begin;
    if (begin < end) {
        query->visit((const char *)begin, (const char *)end, query->context);
        query->reported_bytes += tam_align_up(end, HUGE_PAGE) - tam_align_down(begin, HUGE_PAGE);
        query->spanned_bytes +=
            tam_align_up(end, tam_os_page_size()) - tam_align_down(begin, tam_os_page_size());
    }
    return true;
}

static bool read_description_line(char *line, void *context)
{
    struct description *description = context;
    description->lines++;
    size_t files;
    if (description->buffers_left > 0) {
        if (!report_buffer(description->query, line))
            return false;
        description->buffers_left--;
    } else if (read_field(line, "UserFiles:", &files)) {
        description->has_files = files > 0;
    } else if (read_field(line, "UserBufs:", &description->buffers_left)) {
        description->has_buffer_count = true;
    }
    return true;
}

static bool report_buffers(struct query *query, struct tam_ring *ring)
{
    // The description lists every file and waiting request too, which may take milliseconds.
    if (ring->is_slow_to_describe && !ring->made_by_root && query->counted_bytes == 0)
        return true;
    char path[48];
    (void)snprintf(path, sizeof path, "/proc/thread-self/fdinfo/%d", ring->fd);
    // The kernel leaves the buffers out if the ring is locked.
    for (size_t try = 0; try < TRIES_PER_RING; try++) {
        struct description description = {.query = query};
        size_t reported_before = query->reported_bytes;
        if (tam_visit_lines(path, read_description_line, &description) &&
            description.has_buffer_count && description.buffers_left == 0) {
            ring->has_files = description.has_files;
            ring->is_slow_to_describe = description.lines > LINES_OF_A_SLOW_DESCRIPTION &&
                                        query->reported_bytes == reported_before;
            return true;
        }
        tam_syscall(SYS_sched_yield);
    }
    return false;
}

// The kernel counts a process's reads from storage as they start.
static bool has_read_storage_lately(void)
{
    static long blocks;
    static uint64_t until;
    struct rusage usage;
    if (tam_syscall(SYS_getrusage, RUSAGE_SELF, &usage) != 0)
        return true;
    if (usage.ru_inblock != blocks)
        until = tam_now_ns() + LONGEST_READ;
    blocks = usage.ru_inblock;
    return tam_now_ns() < until;
}

// Such a read pins its buffer until it is done, and nothing says where or for how long.
static bool may_be_reading_directly(const struct query *query)
{
    if (!query->has_aio && tam_rings.count == 0)
        return false;
    for (size_t fd = 0; fd < tam_min(query->table_size, MOST_DESCRIPTORS_SEARCHED); fd++) {
        long flags = tam_syscall(SYS_fcntl, fd, F_GETFL);
        if (flags >= 0 && (flags & O_DIRECT) && (flags & O_ACCMODE) != O_WRONLY)
            return true;
    }
    bool has_unseen_files = query->table_size > MOST_DESCRIPTORS_SEARCHED;
    for (size_t i = 0; i < tam_rings.count; i++)
        has_unseen_files |= tam_rings.items[i].has_files;
    return has_unseen_files && has_read_storage_lately();
}

// A protocol's line has its name, the size of its sockets and their number.
static bool read_protocol_line(char *line, void *sockets)
{
    if (strncmp(line, "XDP ", strlen("XDP ")) != 0)
        return true;
    (void)strtoul(line + strlen("XDP "), &line, 10);
    *(size_t *)sockets = strtoul(line, NULL, 10);
    return false;
}

// In any process of this network namespace.
static bool xdp_may_be_in_use(void)
{
    size_t sockets = 0;
    return !tam_visit_lines("/proc/thread-self/net/protocols", read_protocol_line, &sockets) ||
           sockets > 0;
}

static bool update_rings(const struct query *query)
{
    return tam_rings_update(query->table_size, query->table_size > TAM_DESCRIPTORS_PER_UPDATE &&
                                                   (query->locked_kib > 0 || xdp_may_be_in_use()));
}

static bool search(size_t table_size, uint64_t deadline_ns)
{
    if (table_size == 0)
        return true;
    uint64_t doubts = tam_ring_users_doubts();
    if (tam_rings_begin_search_if_due())
        doubts_before_search = doubts;
    return tam_rings_search(table_size, deadline_ns);
}

// For when VmPin does not rule out buffers in a ring that has not been found.
static bool has_found_all_rings(const struct query *query)
{
    if (tam_ring_users_have_buffers())
        return false;
    if (query->table_size <= TAM_DESCRIPTORS_PER_UPDATE)
        return true;
    if (!tam_ring_users_may_exist() && tam_ring_users_doubts() == doubts_settled) {
        __atomic_store_n(&has_trusted_threads, true, __ATOMIC_RELAXED);
        return true;
    }
    size_t rings_before = tam_rings.count;
    searched_table_size = query->table_size;
    search(query->table_size, TAM_FOREVER);
    if (tam_rings.count != rings_before || tam_rings_search_has_failed())
        return false;
    doubts_settled = doubts_before_search;
    return true;
}

bool tam_os_search_for_pinned(uint64_t deadline_ns)
{
    return search(searched_table_size, deadline_ns);
}

bool tam_pinned_may_have_been_missed(void)
{
    return __atomic_load_n(&has_trusted_threads, __ATOMIC_RELAXED) && tam_ring_users_may_exist();
}

void tam_pinned_forget_answers(void)
{
    __atomic_store_n(&has_trusted_threads, false, __ATOMIC_RELAXED);
}

bool tam_os_visit_pinned(void (*visit)(const char *begin, const char *end, void *context),
                         void *context)
{
    struct query query = {.visit = visit, .context = context};
    searched_table_size = 0;
    if (!tam_visit_lines("/proc/thread-self/status", read_status_line, &query) ||
        !query.has_status || !update_rings(&query) ||
        !tam_os_visit_mappings(NULL, true, note_mapping, &query) || query.has_closed_ring)
        return false;
    // A socket lives on in its mappings once its descriptor is closed.
    if (query.has_mapped_socket && xdp_may_be_in_use())
        return false;
    // A ring with no mapping has its queues in the program's memory, and does not say where.
    for (size_t i = 0; i < tam_rings.count; i++)
        if (!tam_rings.items[i].mapped || !report_buffers(&query, &tam_rings.items[i]))
            return false;
    if (query.counted_bytes > query.reported_bytes || may_be_reading_directly(&query))
        return false;
    bool counts_no_others =
        !tam_ring_users_are_privileged() && query.counted_bytes <= query.spanned_bytes;
    return counts_no_others || has_found_all_rings(&query);
}
