#include "gc/os/linux/lines.h"

#include "gc/os/system.h"

#include <fcntl.h>
#include <sys/syscall.h>

static bool read_lines(long file, bool (*visit)(char *line, void *context), void *context)
{
    char text[4096];
    char line[128] = "";
    size_t length = 0;
    long got;
    while ((got = tam_syscall(SYS_read, file, text, sizeof text)) > 0) {
        for (long i = 0; i < got; i++) {
            if (text[i] == '\n') {
                line[length] = 0;
                length = 0;
                if (!visit(line, context))
                    return true;
            } else if (length < sizeof line - 1) {
                line[length++] = text[i];
            }
        }
    }
    return got == 0;
}

bool tam_visit_lines(const char *path, bool (*visit)(char *line, void *context), void *context)
{
    long file = tam_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool complete = read_lines(file, visit, context);
    tam_syscall(SYS_close, file);
    return complete;
}
