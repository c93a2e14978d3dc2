#include "gc/inspect/output.h"

#include "gc/os/files.h"
#include "gc/os/message.h"
#include "gc/os/settings.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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
    int fd = buffer->failed ? -ENOMEM : tam_os_open_output(path, append ? TAM_APPEND : TAM_REPLACE);
    int error = fd < 0 ? -fd : tam_write_all(fd, buffer->bytes.items, buffer->bytes.count);
    int closing_error = fd < 0 ? 0 : tam_os_close(fd);
    buffer->bytes.count = 0;
    buffer->failed = false;
    return error ? error : closing_error;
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
    char *absolute = tam_os_absolute_path(given);
    char *inherited;
    if (!absolute || asprintf(&inherited, "%s.%%p", absolute) < 0) {
        tam_complain("cannot write the %s to \"%.400s\": %s", output->what, given, strerror(errno));
        free(absolute);
        return false;
    }
    free(absolute);
    char *suffix = inherited + strlen(inherited) - strlen(".%p");
    if (number_place(inherited) < suffix)
        *suffix = 0;
    tam_os_setenv(variable, inherited);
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
