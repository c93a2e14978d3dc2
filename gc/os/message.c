#include "gc/os/message.h"

#include <gc/gc_debug.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_BYTES = 1024 };

static void print_warning(char *format, uintptr_t argument)
{
    tam_print(STDERR_FILENO, format, argument);
}

static void print_abort_message(const char *message)
{
    if (message)
        tam_complain("%s", message);
}

struct tam_outlets tam_outlets = {STDERR_FILENO, print_warning};
GC_abort_func GC_on_abort = print_abort_message;

bool tam_warnings_go_to_program(void)
{
    return __atomic_load_n(&tam_outlets.warn, __ATOMIC_RELAXED) != print_warning;
}

void tam_vprint(int fd, const char *format, va_list arguments)
{
    char text[TEXT_BYTES];
    if (vsnprintf(text, sizeof text, format, arguments) > 0)
        tam_write_all(fd, text, strlen(text));
}

void tam_print(int fd, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tam_vprint(fd, format, arguments);
    va_end(arguments);
}

void tam_complain(const char *format, ...)
{
    char text[TEXT_BYTES - sizeof "Tamis: \n"] = "";
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
    tam_print(STDERR_FILENO, "Tamis: %s\n", text);
}

void tam_fatal(const char *format, ...)
{
    char text[TEXT_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    GC_on_abort(text);
    abort();
}
