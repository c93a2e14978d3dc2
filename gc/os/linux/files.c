#include "gc/os/files.h"

#include "gc/os/message.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int tam_os_open_output(const char *path, enum tam_opening how)
{
    static const int flags[] = {[TAM_REPLACE] = O_CREAT | O_TRUNC,
                                [TAM_APPEND] = O_APPEND,
                                [TAM_APPEND_OR_CREATE] = O_APPEND | O_CREAT};
    return (int)tam_syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CLOEXEC | flags[how], 0666);
}

int tam_os_close(int fd)
{
    return (int)-tam_syscall(SYS_close, fd);
}

int tam_write_all(int fd, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        long written = tam_syscall(SYS_write, fd, (const char *)bytes + done, count - done);
        if (written >= 0)
            done += (size_t)written;
        else if (written != -EINTR)
            return (int)-written;
    }
    return 0;
}

char *tam_os_absolute_path(const char *path)
{
    if (path[0] == '/')
        return strdup(path);
    char *directory = getcwd(NULL, 0);
    char *absolute;
    if (!directory || asprintf(&absolute, "%s/%s", directory, path) < 0)
        absolute = NULL;
    int error = errno;
    free(directory);
    errno = error;
    return absolute;
}

const char *tam_os_getenv(const char *name)
{
    return secure_getenv(name);
}

void tam_os_setenv(const char *name, const char *value)
{
    setenv(name, value, 1);
}
