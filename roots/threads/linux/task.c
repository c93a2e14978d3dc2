#include "roots/threads/linux/task.h"

#include "gc/os/system.h"
#include "roots/stacks/peek.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

// In the file `stat`, as proc(5) numbers its fields.
enum { STATE_FIELD = 3, FLAGS_FIELD = 9, BLOCKED_FIELD = 32 };
enum { IO_WORKER_FLAG = 0x10 };
// That field has 31 signals, of which SIGKILL and SIGSTOP cannot be blocked.
#define ALL_BLOCKED 0x7ffbfeffUL

uint64_t tam_task_cpu_ns(int id)
{
    enum { PER_THREAD = 4, SCHEDULER_TIME = 2 };
    struct timespec time;
    if (tam_syscall(SYS_clock_gettime, (int)(~(unsigned)id << 3 | PER_THREAD | SCHEDULER_TIME),
                    &time) != 0)
        return 0;
    return (uint64_t)time.tv_sec * TAM_NS_PER_S + (uint64_t)time.tv_nsec;
}

bool tam_task_is_on_processor(int id)
{
    uint64_t before = tam_task_cpu_ns(id);
    return tam_task_cpu_ns(id) != before;
}

// With a single read, since the kernel makes up the text anew for each.
static bool read_task_file(int id, const char *name, char *text, size_t capacity)
{
    char path[sizeof TAM_TASKS "/2147483647/syscall"];
    (void)snprintf(path, sizeof path, TAM_TASKS "/%d/%s", id, name);
    long file = tam_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    long length = tam_syscall(SYS_read, file, text, capacity - 1);
    tam_syscall(SYS_close, file);
    text[length > 0 ? length : 0] = 0;
    return length > 0;
}

bool tam_task_status(int id, struct tam_task_status *status)
{
    char text[640];
    // The thread's name comes before the fields, and may hold any character.
    const char *field = read_task_file(id, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    if (!field || !field[1])
        return false;
    *status = (struct tam_task_status){.state = field[2]};
    field++;
    for (int number = STATE_FIELD; field && number <= BLOCKED_FIELD; number++) {
        if (number == FLAGS_FIELD)
            status->is_kernel_worker = strtoul(field, NULL, 10) & IO_WORKER_FLAG;
        if (number == BLOCKED_FIELD)
            status->blocks_all_signals = strtoul(field, NULL, 10) == ALL_BLOCKED;
        field = strchr(field + 1, ' ');
    }
    return true;
}

void tam_task_sight(int id, struct tam_sighting *sighting)
{
    // The file has "running", or the call's number, its six arguments and the two pointers.
    char text[200];
    sighting->status = TAM_AWAKE;
    if (tam_task_is_on_processor(id))
        return;
    bool readable = read_task_file(id, "syscall", text, sizeof text);
    if (readable && (text[0] == 'r' || text[0] == '-'))
        return;
    sighting->status = TAM_OUT_OF_SIGHT;
    if (!readable)
        return;
    char *at = text;
    sighting->call.number = strtol(at, &at, 10);
    for (size_t i = 0; i < TAM_COUNT(sighting->call.arguments); i++)
        sighting->call.arguments[i] = (long)strtoul(at, &at, 16);
    sighting->sp = (char *)strtoul(at, &at, 16);
    sighting->pc = (char *)strtoul(at, &at, 16);
    sighting->status = tam_is_emulated() ? TAM_SEEN_IN_EMULATOR : TAM_SEEN;
}
