#include "gc/os/write_tracking.h"

#include "gc/os/linux/page_scan.h"
#include "gc/os/linux/pinned.h"
#include "gc/os/linux/rings.h"
#include "gc/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

// The kernel's interface, from Documentation/admin-guide/mm/userfaultfd.rst and its
// headers. Distributions' headers are often older than their kernels.
struct api_request {
    uint64_t api, features, ioctls;
};
struct register_request {
    uint64_t start, length, mode, ioctls;
};
struct protect_request {
    uint64_t start, length, mode;
};

enum {
    // Needs no privilege; asynchronous faults are resolved in the kernel anyway.
    USER_MODE_ONLY = 1,
    API_VERSION = 0xAA,
    FEATURE_WP_UNPOPULATED = 1 << 13,
    FEATURE_WP_ASYNC = 1 << 15,
    REGISTER_MODE_WP = 2,
};

#define REQUEST_API _IOWR(0xAA, 0x3F, struct api_request)
#define REQUEST_REGISTER _IOWR(0xAA, 0x00, struct register_request)
#define REQUEST_PROTECT _IOWR(0xAA, 0x06, struct protect_request)

// Clear of the low numbers, which programs expect to get from open and to be free for dup2,
// but within the kernel's first table of 64: growing that stalls a threaded process for
// milliseconds.
enum { LOWEST_DESCRIPTOR = 56 };

struct file {
    long fd; // 0 if closed.
    dev_t device;
    ino_t inode;
};

const char tam_tracking_description[] = "the kernel's, through userfaultfd";

static struct file faults, pagemap;
static bool refused;

static bool is_still_ours(const struct file *file)
{
    struct stat status;
    return file->fd && tam_syscall(SYS_fstat, file->fd, &status) == 0 &&
           status.st_dev == file->device && status.st_ino == file->inode;
}

static bool adopt(struct file *file, long fd)
{
    if (fd < 0) {
        refused = fd != -EMFILE && fd != -ENFILE && fd != -ENOMEM;
        return false;
    }
    long moved = tam_syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
    if (moved < 0)
        moved = tam_syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, 3);
    tam_syscall(SYS_close, fd);
    struct stat status;
    if (moved < 0 || tam_syscall(SYS_fstat, moved, &status) != 0)
        return false;
    *file = (struct file){moved, status.st_dev, status.st_ino};
    return true;
}

static long control(const struct file *file, unsigned request, void *argument)
{
    return tam_syscall(SYS_ioctl, file->fd, request, argument);
}

void tam_tracking_close(void)
{
    if (is_still_ours(&faults))
        tam_syscall(SYS_close, faults.fd);
    if (is_still_ours(&pagemap))
        tam_syscall(SYS_close, pagemap.fd);
    faults.fd = pagemap.fd = 0;
    tam_pinned_forget_answers();
}

static const char *open_files(void)
{
    if (!adopt(&faults, tam_syscall(SYS_userfaultfd, O_CLOEXEC | USER_MODE_ONLY)))
        return refused ? "userfaultfd is forbidden or missing" : "no descriptor is to spare";
    if (!adopt(&pagemap, tam_syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/pagemap",
                                     O_RDONLY | O_CLOEXEC)))
        return "/proc/thread-self/pagemap cannot be opened";
    struct api_request api = {API_VERSION, FEATURE_WP_ASYNC | FEATURE_WP_UNPOPULATED, 0};
    refused = control(&faults, REQUEST_API, &api) != 0;
    return refused ? "the kernel's userfaultfd is older than Linux 6.7" : NULL;
}

const char *tam_tracking_open(void)
{
    static const char *failure;
    if (!refused && !faults.fd && (failure = open_files()))
        tam_tracking_close();
    return failure;
}

bool tam_tracking_intact(void)
{
    return is_still_ours(&faults) && is_still_ours(&pagemap) && !tam_pinned_may_have_been_missed();
}

bool tam_tracking_register(void *begin, size_t bytes)
{
    struct register_request request = {(uintptr_t)begin, bytes, REGISTER_MODE_WP, 0};
    return control(&faults, REQUEST_REGISTER, &request) == 0;
}

bool tam_tracking_unprotect(void *begin, size_t bytes)
{
    struct protect_request request = {(uintptr_t)begin, bytes, 0};
    return control(&faults, REQUEST_PROTECT, &request) == 0;
}

// Only pages in one of the categories `among` count, unless that is 0.
static bool scan(const char *begin, const char *end, bool protects, uint64_t among,
                 tam_tracking_visitor *visit, void *context)
{
    struct tam_page_region regions[512];
    struct tam_page_scan request = {
        .size = sizeof request,
        .flags = TAM_SCAN_ONLY_TRACKED | (protects ? TAM_SCAN_PROTECTS : 0),
        .start = (uintptr_t)begin,
        .end = (uintptr_t)end,
        .regions = (uintptr_t)regions,
        .region_count = TAM_COUNT(regions),
        .required = TAM_PAGE_IS_WRITTEN,
        .any_of = among,
        .returned = TAM_PAGE_IS_WRITTEN,
    };
    for (; request.start < request.end; request.start = request.walk_end) {
        long count = control(&pagemap, TAM_REQUEST_PAGE_SCAN, &request);
        if (protects)
            tam_rings_restart_search();
        if (count < 0)
            return false;
        for (long i = 0; i < count; i++)
            visit((const char *)regions[i].start, (const char *)regions[i].end, context);
    }
    return true;
}

bool tam_tracking_visit_written(const char *begin, const char *end, bool protects,
                                tam_tracking_visitor *visit, void *context)
{
    return scan(begin, end, protects, 0, visit, context);
}

bool tam_tracking_visit_written_sparsely(const char *begin, const char *end, bool protects,
                                         tam_tracking_visitor *visit, void *context)
{
    return scan(begin, end, protects, TAM_PAGE_IS_PRESENT | TAM_PAGE_IS_SWAPPED, visit, context);
}
