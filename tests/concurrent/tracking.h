// Asking whether the kernel tracks writes, and taking that away as a container would.
#pragma once

#include "tests/sandbox/filter.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/userfaultfd.h>
#include <stdbool.h>
#include <sys/ioctl.h>

OUTLINE bool kernel_tracks_writes(void)
{
    // Newer than some distributions' headers. The second came with PAGEMAP_SCAN, in Linux 6.7.
    enum { USER_MODE_ONLY = 1, FEATURE_WP_ASYNC = 1 << 15 };
    struct uffdio_api api = {.api = UFFD_API, .features = FEATURE_WP_ASYNC};
    int faults = (int)syscall(SYS_userfaultfd, USER_MODE_ONLY);
    if (faults < 0)
        return false;
    bool tracks = ioctl(faults, UFFDIO_API, &api) == 0 && access("/proc/self/pagemap", R_OK) == 0;
    close(faults);
    return tracks;
}

OUTLINE void forbid_tracking(void)
{
    if (kernel_tracks_writes())
        install_filter(&(int){SYS_userfaultfd}, 1, UINT_MAX, SECCOMP_RET_ERRNO | EPERM);
}

// The collector keeps its descriptors from here up.
OUTLINE void close_high_descriptors(void)
{
    for (int fd = 56; fd < 64; fd++)
        close(fd);
}
