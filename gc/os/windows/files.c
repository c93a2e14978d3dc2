#include "gc/os/files.h"

#include "gc/os/message.h"
#include "gc/os/windows/api.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

static int last_errno(void)
{
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
        return EACCES;
    case ERROR_INVALID_NAME:
        return EINVAL;
    case ERROR_DISK_FULL:
        return ENOSPC;
    default:
        return EIO;
    }
}

int tam_os_open_output(const char *path, enum tam_opening how)
{
    TAM_KEEP_LAST_ERROR();
    static const DWORD creations[] = {[TAM_REPLACE] = CREATE_ALWAYS,
                                      [TAM_APPEND] = OPEN_EXISTING,
                                      [TAM_APPEND_OR_CREATE] = OPEN_ALWAYS};
    HANDLE file = CreateFileA(path, how == TAM_REPLACE ? GENERIC_WRITE : FILE_APPEND_DATA,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                              creations[how], FILE_ATTRIBUTE_NORMAL, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return -last_errno();
    int fd = _open_osfhandle((intptr_t)file, _O_NOINHERIT);
    if (fd >= 0)
        return fd;
    CloseHandle(file);
    return -EMFILE;
}

int tam_os_close(int fd)
{
    return _close(fd) == 0 ? 0 : EIO;
}

// Not _write, which takes a lock.
int tam_write_all(int fd, const void *bytes, size_t count)
{
    TAM_KEEP_LAST_ERROR();
    HANDLE file = (HANDLE)_get_osfhandle(fd);
    DWORD written;
    for (size_t done = 0; done < count; done += written)
        if (!WriteFile(file, (const char *)bytes + done, (DWORD)tam_min(count - done, TAM_GIB),
                       &written, NULL))
            return last_errno();
    return 0;
}

char *tam_os_absolute_path(const char *path)
{
    char *absolute = _fullpath(NULL, path, 0);
    char *separator = absolute ? strrchr(absolute, '\\') : NULL;
    if (separator)
        *separator = '/';
    return absolute;
}

const char *tam_os_getenv(const char *name)
{
    return getenv(name);
}

void tam_os_setenv(const char *name, const char *value)
{
    _putenv_s(name, value);
}
