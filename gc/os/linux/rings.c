#include "gc/os/linux/rings.h"

#include "gc/os/linux/ring_users.h"
#include "gc/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

// AF_XDP, which older headers lack.
enum { XDP_FAMILY = 44 };

enum { DESCRIPTORS_PER_CLOCK = 32 };

tam_ring_vector tam_rings;

// Files whose names need not be read again. All epoll, event and timer descriptors share one inode.
static struct {
    dev_t device;
    ino_t inode;
} other_files[8];

static struct {
    size_t next;
    bool has_failed;
    bool must_restart; // Atomic.
} search;

static struct tam_ring *known_ring(uint64_t inode)
{
    for (size_t i = 0; i < tam_rings.count; i++)
        if (tam_rings.items[i].inode == inode)
            return &tam_rings.items[i];
    return NULL;
}

// A ring is an empty file on no disk, whose type is none or, in some kernels, regular.
static bool may_be_ring(const struct stat *status)
{
    return major(status->st_dev) == 0 && status->st_size == 0 &&
           ((status->st_mode & S_IFMT) == 0 || S_ISREG(status->st_mode));
}

static bool add(int fd, const struct stat *status)
{
    return tam_vector_push(
        &tam_rings,
        (struct tam_ring){.fd = fd, .inode = status->st_ino, .made_by_root = status->st_uid == 0});
}

static bool examine_socket(int fd, const struct stat *status)
{
    int family = 0;
    long result = tam_syscall(SYS_getsockopt, fd, SOL_SOCKET, SO_DOMAIN, &family,
                              &(socklen_t){sizeof family});
    if (result != 0) // It has been closed, or is a socket's name that was opened with O_PATH.
        return result == -EBADF;
    return family != XDP_FAMILY || add(fd, status);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

// Adds the descriptor if it is a new ring. False if that cannot be told.
static bool examine(int fd, bool wants_sockets)
{
    struct stat status;
    long result = tam_syscall(SYS_fstat, fd, &status);
    if (result != 0)
        return result == -EBADF;
    if (known_ring(status.st_ino))
        return true;
    if (S_ISSOCK(status.st_mode))
        return !wants_sockets || examine_socket(fd, &status);
    __auto_type other = &other_files[status.st_ino % TAM_COUNT(other_files)];
    if (!(may_be_ring(&status) || S_ISCHR(status.st_mode)) ||
        (other->device == status.st_dev && other->inode == status.st_ino))
        return true;

    char path[48];
    char name[sizeof TAM_RING_NAME + 1] = "";
    (void)snprintf(path, sizeof path, "/proc/thread-self/fd/%d", fd);
    if (tam_syscall(SYS_readlinkat, AT_FDCWD, path, name, sizeof name - 1) < 0)
        return false;
    if (strcmp(name, TAM_RING_NAME) == 0 || starts_with(name, "/dev/vfio/"))
        return add(fd, &status);
    other->device = status.st_dev;
    other->inode = status.st_ino;
    return true;
}

bool tam_rings_update(size_t table_size, bool examines_all)
{
    static size_t next;
    bool complete = true;
    for (size_t i = tam_rings.count; i-- > 0;) {
        struct stat status;
        long result = tam_syscall(SYS_fstat, tam_rings.items[i].fd, &status);
        if (result == -EBADF || (result == 0 && status.st_ino != tam_rings.items[i].inode)) {
            // It may live on under another number, which the search has passed.
            if (!tam_rings.items[i].mapped) {
                tam_rings_restart_search();
                tam_ring_users_raise_doubt();
            }
            tam_rings.items[i] = tam_rings.items[--tam_rings.count];
        } else {
            complete &= result == 0;
            tam_rings.items[i].mapped = false;
        }
    }
    size_t count = examines_all ? table_size : tam_min(TAM_DESCRIPTORS_PER_UPDATE, table_size);
    for (size_t i = 0; i < count; i++)
        complete &= examine((int)(next++ % table_size), true);
    return complete;
}

bool tam_rings_begin_search_if_due(void)
{
    if (!__atomic_exchange_n(&search.must_restart, false, __ATOMIC_ACQUIRE))
        return false;
    search.next = 0;
    search.has_failed = false;
    return true;
}

bool tam_rings_search(size_t table_size, uint64_t deadline_ns)
{
    while (search.next < table_size) {
        search.has_failed |= !examine((int)search.next++, false);
        if (search.next % DESCRIPTORS_PER_CLOCK == 0 && tam_now_ns() >= deadline_ns)
            break;
    }
    return search.next >= table_size;
}

bool tam_rings_search_has_failed(void)
{
    return search.has_failed;
}

void tam_rings_restart_search(void)
{
    __atomic_store_n(&search.must_restart, true, __ATOMIC_RELEASE);
}

struct tam_ring *tam_ring_with_inode(uint64_t inode, size_t table_size)
{
    // A closed descriptor hardly ever comes back, and then an update finds it in time.
    static uint64_t closed_inode;
    bool complete = true;
    for (size_t fd = 0; !known_ring(inode) && inode != closed_inode && fd < table_size; fd++)
        complete &= examine((int)fd, false);
    struct tam_ring *ring = known_ring(inode);
    if (!ring && complete)
        closed_inode = inode;
    return ring;
}
