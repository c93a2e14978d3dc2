// Where warnings, log lines and fatal errors go.
#include "gc/api/accessors.h"
#include "gc/inspect/inspect.h"
#include "gc/os/message.h"

#include <gc/gc.h>

#include <stdlib.h>
#include <unistd.h>

TAM_ACCESSORS(GC_warn_proc, warn_proc, tam_outlets.warn)
TAM_ACCESSORS(GC_abort_func, abort_func, GC_on_abort)

void GC_ignore_warn_proc(char *format, GC_word argument)
{
    if (tam_inspect_logs)
        tam_print(tam_outlets.log_fd, format, argument);
}

void GC_set_log_fd(int fd)
{
    tam_outlets.log_fd = fd;
}

void GC_abort_on_oom(void)
{
    tam_complain("out of memory");
    GC_on_abort(NULL);
    exit(EXIT_FAILURE);
}

#define PRINTER(name, fd)                                                                          \
    void name(const char *format, ...)                                                             \
    {                                                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        tam_vprint(fd, format, arguments);                                                         \
        va_end(arguments);                                                                         \
    }

PRINTER(GC_printf, STDOUT_FILENO)
PRINTER(GC_err_printf, STDERR_FILENO)
PRINTER(GC_log_printf, tam_outlets.log_fd)
