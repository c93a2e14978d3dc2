#include "trace.h"

#include "subject.h"
#include "tests/support/system.h"

#include <signal.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

// The start of the kernel's struct ptrace_syscall_info (Linux 5.3).
struct call_info {
    uint8_t stop;
    uint32_t architecture;
    uint64_t pc, sp, number;
};

#define GET_CALL_INFO 0x420e
enum { AT_ENTRY = 1, CALL_STOP = SIGTRAP | 0x80, CANNOT_TRACE = 126 };

static pid_t start_traced(void)
{
    pid_t child = fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, 0, 0) != 0)
            _exit(CANNOT_TRACE);
        execlp("env", "env", SUBJECT, "nothing", NULL);
        fail("cannot run the subject: %s", strerror(errno));
    }
    return child;
}

// Returns the signal to pass on.
static long note_stop(pid_t thread, int signal, bool made[CALL_NUMBERS])
{
    if (signal != CALL_STOP)
        return signal == SIGTRAP || signal == SIGSTOP ? 0 : signal;
    struct call_info info = {0};
    ptrace(GET_CALL_INFO, thread, sizeof info, &info);
    if (info.stop == AT_ENTRY && info.number < CALL_NUMBERS &&
        (made[SYS_getppid] || info.number == SYS_getppid))
        made[info.number] = true;
    return 0;
}

bool trace_subject(bool made[CALL_NUMBERS])
{
    pid_t child = start_traced();
    int status;
    if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status))
        return false;
    ptrace(PTRACE_SETOPTIONS, child, 0,
           PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_EXITKILL);
    for (pid_t thread = child; thread != child || WIFSTOPPED(status);) {
        if (WIFSTOPPED(status))
            ptrace(PTRACE_SYSCALL, thread, 0, note_stop(thread, WSTOPSIG(status), made));
        thread = TEMP_FAILURE_RETRY(waitpid(-1, &status, __WALL));
        CHECK(thread > 0, "waitpid: %s", strerror(errno));
    }
    CHECK(status == 0, "the traced subject ended with status %#x", status);
    return made[SYS_getppid];
}
