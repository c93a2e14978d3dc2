#include "gc/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

long tam_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    int saved_errno = errno;
    long result = syscall(number, a, b, c, d, e, f);
    if (result == -1)
        result = -errno;
    errno = saved_errno;
    return result;
}

bool tam_read_file(const char *path, char *text, size_t capacity)
{
    long file = tam_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    size_t length = 0;
    long got;
    while ((got = tam_syscall(SYS_read, file, text + length, capacity - 1 - length)) > 0)
        length += (size_t)got;
    tam_syscall(SYS_close, file);
    text[length] = 0;
    return got == 0;
}

uint64_t tam_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * TAM_NS_PER_S + (uint64_t)now.tv_nsec;
}
