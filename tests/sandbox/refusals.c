// Refuses in turn each system call that a trace shows. Nothing may be lost, and only the calls that
// docs/sandboxes.md lists as needed may keep garbage from being collected.
#include "subject.h"
#include "tests/support/process.h"
#include "trace.h"

#include <criterion/criterion.h>

#include <limits.h>
#include <sys/syscall.h>

TestSuite(refused_calls, .timeout = 280);

#define IS_AMONG(call, list) is_among(call, list, sizeof(list) / sizeof *(list))

static const int needed_to_collect[] = {SYS_futex, SYS_rt_sigaction, SYS_rt_sigprocmask,
                                        SYS_rt_tgsigqueueinfo};
// Without memory allocations fail, which tests/torture is about. The rest is the subject's own.
static const int never_refused[] = {SYS_mmap, SYS_io_uring_enter, SYS_io_uring_register};
// libc, and so the subject, cannot do without these.
static const int needed_by_libc[] = {SYS_brk,    SYS_exit,   SYS_exit_group, SYS_futex,
                                     SYS_getpid, SYS_gettid, SYS_mprotect,   SYS_rt_sigreturn,
                                     SYS_rseq,   SYS_tgkill, SYS_wait4,      SYS_rt_sigprocmask,
                                     SYS_write};

static bool is_among(int call, const int *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (list[i] == call)
            return true;
    return false;
}

static void for_each_call(void (*refuse)(int call))
{
    bool made[CALL_NUMBERS] = {0};
    if (!trace_subject(made))
        cr_skip_test("ptrace is not allowed");
    cr_assert(made[SYS_rt_tgsigqueueinfo] && made[SYS_openat], "the library's calls are not seen");
    for (int call = 0; call < CALL_NUMBERS; call++)
        if (made[call] && !IS_AMONG(call, never_refused))
            refuse(call);
}

// Returns whether the call was met.
static bool run_subject(const char *scope, int call, int error, long first, long last)
{
    char words[4][24];
    long numbers[] = {call, error, first, last};
    for (size_t i = 0; i < 4; i++)
        snprintf(words[i], sizeof words[i], "%ld", numbers[i]);
    struct outcome got = RUN(SUBJECT, scope, words[0], words[1], words[2], last ? words[3] : NULL);
    cr_expect(got.status == COLLECTED || got.status == NOT_MET ||
                  (got.status == NOT_COLLECTED && IS_AMONG(call, needed_to_collect)),
              "subject %s %d %d %ld %ld: status %d: %s", scope, call, error, first, last,
              got.status, got.err);
    return got.status != NOT_MET;
}

// The last two are also how the kernel says that memory is not there.
static void refuse_always(int call)
{
    int errors[] = {EPERM, ENOMEM, EFAULT};
    for (size_t i = 0; i < 3 && run_subject("library", call, errors[i], 1, LONG_MAX); i++)
        continue;
}

Test(refused_calls, always)
{
    for_each_call(refuse_always);
}

static void refuse_once(int call)
{
    for (long nth = 1; run_subject("library", call, EPERM, nth, nth); nth += 1 + nth / 2)
        continue;
}

Test(refused_calls, once)
{
    for_each_call(refuse_once);
}

static void refuse_by_filter(int call)
{
    for (long round = 0; round < 2 && !IS_AMONG(call, needed_by_libc); round++)
        run_subject("process", call, round ? EPERM : ENOSYS, round, 0);
}

Test(refused_calls, by_a_filter_from_the_start_or_later)
{
    for_each_call(refuse_by_filter);
}
