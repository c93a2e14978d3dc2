#include "tests/support/old_glibc.h"

#include "tests/support/check.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

int _Fork(void)
{
    // The kernel has to renew the thread's number in libc's descriptor.
    int *number;
    CHECK(prctl(PR_GET_TID_ADDRESS, &number) == 0, "cannot find the thread's number");
    // Processors differ on which of the last two arguments that is. The other is ignored.
    return (int)syscall(SYS_clone, CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | SIGCHLD, NULL, NULL,
                        number, number);
}

void closefrom(int lowest)
{
    for (int fd = lowest, end = getdtablesize(); fd < end; fd++)
        close(fd);
}
