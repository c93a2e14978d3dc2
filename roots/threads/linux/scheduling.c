#include "roots/threads/linux/scheduling.h"

#include "gc/os/system.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>

// The kernel gives 20 minus the nice value, so that no result looks like an error.
enum { NICE_OFFSET = 20 };

// What a thread's children get. A member that could not be read is negative, or empty.
struct scheduling {
    long policy;
    long priority; // For the real-time policies.
    long favour;   // Against NICE_OFFSET.
    cpu_set_t processors[8];
};

static void read_scheduling(long id, struct scheduling *scheduling)
{
    int priority = 0;
    tam_syscall(SYS_sched_getparam, id, &priority);
    *scheduling = (struct scheduling){.policy = tam_syscall(SYS_sched_getscheduler, id),
                                      .priority = priority,
                                      .favour = tam_syscall(SYS_getpriority, PRIO_PROCESS, id)};
    tam_syscall(SYS_sched_getaffinity, id, sizeof scheduling->processors, scheduling->processors);
    if (scheduling->policy < 0 || !(scheduling->policy & SCHED_RESET_ON_FORK))
        return;
    scheduling->policy &= ~SCHED_RESET_ON_FORK;
    if (scheduling->policy != SCHED_BATCH && scheduling->policy != SCHED_IDLE)
        scheduling->policy = SCHED_OTHER;
    scheduling->priority = 0;
    scheduling->favour = scheduling->favour > NICE_OFFSET ? NICE_OFFSET : scheduling->favour;
}

static void read_both(struct scheduling *own, struct scheduling *process)
{
    read_scheduling(0, own);
    read_scheduling(tam_syscall(SYS_getpid), process);
}

bool tam_scheduling_differs(void)
{
    struct scheduling own;
    struct scheduling process;
    read_both(&own, &process);
    return memcmp(&own, &process, sizeof own) != 0;
}

// It sets only what differs, since a sandbox may forbid these calls to a program that needs none.
bool tam_scheduling_adopt(void)
{
    struct scheduling own;
    struct scheduling process;
    read_both(&own, &process);
    if (memcmp(own.processors, process.processors, sizeof own.processors) != 0)
        tam_syscall(SYS_sched_setaffinity, 0, sizeof process.processors, process.processors);
    if (process.favour > 0 && process.favour != own.favour &&
        tam_syscall(SYS_setpriority, PRIO_PROCESS, 0, NICE_OFFSET - process.favour) == -EACCES)
        return false;
    if (process.policy < 0 || (process.policy == own.policy && process.priority == own.priority))
        return true;
    int priority = (int)process.priority;
    return tam_syscall(SYS_sched_setscheduler, 0, process.policy, &priority) != -EPERM ||
           own.policy != SCHED_IDLE;
}
