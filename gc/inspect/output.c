#include "gc/inspect/output.h"

#include "gc/os/message.h"
#include "gc/os/settings.h"
#include "gc/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void tam_buffer_add(struct tam_buffer *buffer, const void *bytes, size_t count)
{
    if (!tam_vector_reserve(&buffer->bytes, buffer->bytes.count + count)) {
        buffer->failed = true;
    } else if (count) {
        memcpy(buffer->bytes.items + buffer->bytes.count, bytes, count);
        buffer->bytes.count += count;
    }
}

void tam_buffer_print(struct tam_buffer *buffer, const char *format, ...)
{
    char text[256] = "";
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    tam_buffer_add(buffer, text, strlen(text));
}

int tam_buffer_write(struct tam_buffer *buffer, const char *path, bool append)
{
    int flags = O_WRONLY | O_CLOEXEC | (append ? O_APPEND : O_CREAT | O_TRUNC);
    long fd = buffer->failed ? -ENOMEM : tam_syscall(SYS_openat, AT_FDCWD, path, flags, 0666);
    int error =
        fd < 0 ? (int)-fd : tam_write_all((int)fd, buffer->bytes.items, buffer->bytes.count);
    long closed = fd < 0 ? 0 : tam_syscall(SYS_close, fd);
    buffer->bytes.count = 0;
    buffer->failed = false;
    return error ? error : (int)-closed;
}

// Where the file's name asks for the process number, or NULL.
static const char *number_place(const char *pattern)
{
    return strstr(strrchr(pattern, '/'), "%p");
}

bool tam_output_choose(struct tam_output *output, const char *variable)
{
    const char *given = tam_setting_text(variable);
    if (!given)
        return false;
    // The program may change its directory.
    char *directory = given[0] == '/' ? NULL : getcwd(NULL, 0);
    char *inherited;
    if ((given[0] != '/' && !directory) ||
        asprintf(&inherited, "%s%s%s.%%p", directory ? directory : "", directory ? "/" : "",
                 given) < 0) {
        tam_complain("cannot write the %s to \"%.400s\": %s", output->what, given, strerror(errno));
        free(directory);
        return false;
    }
    free(directory);
    char *suffix = inherited + strlen(inherited) - strlen(".%p");
    if (number_place(inherited) < suffix)
        *suffix = 0;
    setenv(variable, inherited, 1);
    *suffix = 0;
    output->pattern = inherited;
    output->first_process = getpid();
    return true;
}

bool tam_output_is_new(const struct tam_output *output)
{
    return output->last_writer != getpid();
}

void tam_output_write(struct tam_output *output, struct tam_buffer *buffer, bool append)
{
    char path[PATH_MAX];
    int process = getpid();
    const char *pattern = output->pattern;
    const char *place = number_place(pattern);
    int length = place ? snprintf(path, sizeof path, "%.*s%d%s", (int)(place - pattern), pattern,
                                  process, place + strlen("%p"))
                 : process == output->first_process
                     ? snprintf(path, sizeof path, "%s", pattern)
                     : snprintf(path, sizeof path, "%s.%d", pattern, process);
    int error = length < PATH_MAX ? tam_buffer_write(buffer, path, append) : ENAMETOOLONG;
    output->last_writer = process;
    if (!error)
        return;
    tam_complain("cannot write the %s to \"%.400s\": %s", output->what, path, strerror(error));
    output->pattern = NULL;
}
