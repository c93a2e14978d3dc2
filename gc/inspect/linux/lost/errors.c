#include "gc/inspect/linux/lost/errors.h"

#include "gc/os/files.h"
#include "gc/os/system.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static bool was_open;
static struct stat original;
static int copy = -1;
static char path[PATH_MAX];

void tam_errors_remember(void)
{
    // High, so that the program's descriptors keep their numbers, and yet cheap for the kernel.
    enum { HIGHEST = 1023, SPARE = 8 };
    was_open = fstat(STDERR_FILENO, &original) == 0;
    size_t least = tam_min(tam_saturating_sub(tam_os_descriptor_limit(), SPARE), HIGHEST - SPARE);
    copy = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, (int)tam_max(least, STDERR_FILENO + 1));
    if (readlink("/proc/self/fd/2", path, sizeof path - 1) < 0)
        path[0] = 0;
}

static bool is_original(int fd)
{
    struct stat file;
    return was_open && fstat(fd, &file) == 0 && file.st_dev == original.st_dev &&
           file.st_ino == original.st_ino;
}

void tam_errors_release_in_child(void)
{
    if (is_original(copy))
        tam_os_close(copy);
    copy = -1;
}

int tam_errors_find(void)
{
    if (is_original(STDERR_FILENO))
        return STDERR_FILENO;
    if (is_original(copy))
        return copy;
    // A pipe has no path, and a named one may have no reader left to wait for.
    int fd = path[0] == '/' && !S_ISFIFO(original.st_mode)
                 ? open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC)
                 : -1;
    return is_original(fd) ? fd : -1;
}
