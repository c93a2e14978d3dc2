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

size_t tam_character_length(const unsigned char *text)
{
    unsigned first = text[0];
    if (first < 0x80)
        return 1;
    unsigned least = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    unsigned most = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    if (first < 0xc2 || first > 0xf4 || text[1] < least || text[1] > most)
        return 0;
    size_t length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    for (size_t i = 2; i < length; i++)
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

// Controls, and the characters that break a line or change its direction.
static bool acts_on_display(const unsigned char *at)
{
    if (at[0] == 0xe2)
        return (at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae) ||
               (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9);
    return at[0] < ' ' || at[0] == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0);
}

void tam_buffer_add_text(struct tam_buffer *buffer, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = tam_character_length(at);
        if (length == 0 || acts_on_display(at))
            tam_buffer_add(buffer, "?", 1);
        else
            tam_buffer_add(buffer, at, length);
        at += tam_max(length, 1);
    }
}

void tam_buffer_add_size(struct tam_buffer *buffer, size_t bytes, int width)
{
    static const char units[][4] = {"B  ", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    while (unit + 1 < TAM_COUNT(units) && bytes >> 10 * (unit + 1))
        unit++;
    // In whole numbers, since %f would follow the program's locale.
    size_t tenths = (20 * bytes >> 10 * unit) / 2 + (20 * bytes >> 10 * unit) % 2;
    if (unit == 0)
        tam_buffer_print(buffer, "%*zu %.*s", width ? width - 4 : 0, bytes, width ? 3 : 1,
                         units[0]);
    else
        tam_buffer_print(buffer, "%*zu.%zu %s", width ? width - 6 : 0, tenths / 10, tenths % 10,
                         units[unit]);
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
        tam_output_complain(output, given, errno);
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

bool tam_output_path(const struct tam_output *output, char *path, size_t capacity)
{
    int process = getpid();
    const char *name = strrchr(output->pattern, '/');
    const char *place = number_place(output->pattern);
    size_t length = 0;
    for (const char *at = output->pattern; *at && length < capacity; at++) {
        bool is_serial = output->serial && at > name && at[0] == '%' && at[1] == 'n';
        if (at != place && !is_serial) {
            path[length++] = *at;
            continue;
        }
        length += (size_t)snprintf(path + length, capacity - length, "%zu",
                                   is_serial ? output->serial : (size_t)process);
        at++;
    }
    if (length < capacity && !place && process != output->first_process)
        length += (size_t)snprintf(path + length, capacity - length, ".%d", process);
    path[tam_min(length, capacity - 1)] = 0;
    return length < capacity;
}

void tam_output_complain(const struct tam_output *output, const char *path, int error)
{
    tam_complain("cannot write the %s to \"%.400s\": %s", output->what, path, strerror(error));
}

void tam_output_write(struct tam_output *output, struct tam_buffer *buffer, bool append)
{
    char path[PATH_MAX];
    int error = tam_output_path(output, path, sizeof path) ? tam_buffer_write(buffer, path, append)
                                                           : ENAMETOOLONG;
    output->last_writer = getpid();
    if (!error)
        return;
    tam_output_complain(output, path, error);
    output->pattern = NULL;
}
