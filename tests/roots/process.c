// New processes, new credentials, and a process short of descriptors or of /proc.
#include "scenes.h"

#include <criterion/criterion.h>

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

TestSuite(process, .timeout = 60);

static void hold_and_await(void)
{
    hold_around("a stopped thread", await_collections);
}

static slot handed_over[HELD];
static struct batch *handed_batch;

// Is unknown to the collector until a stop finds it.
static void hold_as_stranger(void)
{
    slot stack[HELD];
    for (size_t i = 0; i < HELD; i++)
        stack[i] = handed_over[i];
    drop(handed_over, HELD);
    await_collections();
    check_held(handed_batch, stack);
}

static void collect_in_handler(int number)
{
    (void)number;
    hold_around("a stack that must be looked up", collect);
}

// With this flag the kernel hides the alternate stack while a handler runs on it.
#define AUTODISARM (1U << 31)

static void check_all_is_found(void)
{
    handed_batch = hold("a thread that never allocates", handed_over, HELD);
    collect_for_thread(hold_as_stranger);
    sigaltstack(&(stack_t){.ss_sp = malloc(MIB), .ss_size = MIB, .ss_flags = AUTODISARM}, NULL);
    sigaction(SIGUSR1,
              &(struct sigaction){.sa_handler = collect_in_handler, .sa_flags = SA_ONSTACK}, NULL);
    slot stack[HELD];
    struct batch *b = hold("the interrupted stack", stack, HELD);
    raise(SIGUSR1);
    check_held(b, stack);
    control();
}

static struct batch *of_other_thread;

static void *hold_until_finished(void *unused)
{
    slot stack[HELD];
    of_other_thread = hold("a thread that the child lacks", stack, HELD);
    meet();
    collect_until_finished(NULL);
    check_held(of_other_thread, stack);
    return unused;
}

static void fork_often(void)
{
    slot stack[HELD];
    struct batch *b = hold("the forking thread", stack, HELD);
    for (int round = 0; round < 5; round++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(20);
            check_reclaimed(of_other_thread);
            collect_for_thread(hold_and_await);
            check_held(b, stack);
            _exit(0);
        }
        expect_success(child);
    }
}

Test(process, any_thread_may_fork_and_the_child_may_start_threads)
{
    expect_threads(2);
    pthread_t other = start(hold_until_finished, 0);
    meet();
    pthread_t forker = start(run_scene, (intptr_t)fork_often);
    fork_often();
    join(forker);
    finish(other);
}

Test(process, a_fork_that_runs_no_handlers_is_noticed)
{
    expect_threads(2);
    pthread_t other = start(run_scene, (intptr_t)hold_and_await);
    meet();
    collect();
    pid_t child = _Fork();
    if (child == 0) {
        alarm(20);
        hold_around("a forked child", control);
        _exit(0);
    }
    expect_success(child);
    meet();
    join(other);
}

static void allocate_large(void)
{
    CHECK(GC_malloc(MIB), "GC_malloc returned NULL");
}

static void fork_with_early_handlers(void)
{
    pthread_atfork(allocate_large, allocate_large, allocate_large);
    GC_INIT();
    in_child(control);
}

Test(process, fork_handlers_from_before_the_first_allocation_may_allocate)
{
    in_child(fork_with_early_handlers);
}

static void check_at_exit(void)
{
    hold_around("an exit handler", collect);
    control();
}

static void leave_helpers_behind(void)
{
    GC_set_markers_count(2);
    GC_start_mark_threads();
    CHECK(atexit(check_at_exit) == 0, "atexit failed");
    pthread_exit(NULL);
}

Test(process, exit_handlers_may_run_on_a_marker_thread)
{
    in_child(leave_helpers_behind);
}

static void spawn_often(void)
{
    for (int round = 0; round < 20; round++) {
        pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        if (child == 0)
            _exit(0);
        expect_success(child);
        CHECK(posix_spawnp(&child, "true", NULL, NULL, (char *[]){"true", NULL}, environ) == 0,
              "posix_spawn failed");
        expect_success(child);
    }
}

static void change_credentials_often(void)
{
    for (int round = 0; round < 200; round++)
        CHECK(setuid(getuid()) == 0 && setgid(getgid()) == 0, "cannot keep the credentials");
}

static void run_beside_collections(void (*work)(void))
{
    pthread_t collector = start(collect_until_finished, 0);
    while (GC_get_gc_no() == 0)
        sleep_ms(1);
    hold_around("a busy thread", work);
    finish(collector);
    control();
}

Test(process, vfork_and_posix_spawn_race_with_collections)
{
    run_beside_collections(spawn_often);
}

Test(process, setuid_shares_the_stop_signal)
{
    run_beside_collections(change_credentials_often);
}

static void close_and_reuse_descriptors(void)
{
    enum { MANY = 64 };
    check_all_is_found();
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    int ends[2];
    CHECK(pipe2(ends, O_NONBLOCK) == 0 && write(ends[1], "x", 1) == 1, "pipe failed");
    for (int fd = ends[1] + 1; fd < MANY; fd++)
        dup2(ends[fd % 2], fd);
    check_all_is_found();
    char text[2];
    CHECK(read(ends[0], text, sizeof text) == 1, "the collector used the program's descriptors");
    for (int fd = 3; fd < MANY; fd++)
        CHECK(fcntl(fd, F_GETFD) >= 0, "the collector closed descriptor %d", fd);
}

Test(process, descriptors_may_be_closed_and_reused)
{
    in_child(close_and_reuse_descriptors);
}

static void exhaust_descriptors(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    check_all_is_found();
}

Test(process, there_may_be_no_descriptors_left)
{
    in_child(exhaust_descriptors);
}

static void fail_call(int number, int error)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
              prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}) == 0,
          "seccomp: %s", strerror(errno));
}

static void live_in_sandbox(void)
{
    fail_call(SYS_openat, ENOENT);
    fail_call(SYS_newfstatat, ENOENT);
    fail_call(SYS_readlinkat, ENOENT);
    fail_call(SYS_process_vm_readv, EPERM);
    check_all_is_found();
}

Test(process, there_may_be_no_proc)
{
    in_child(live_in_sandbox);
}

Test(process, the_stop_signal_does_not_follow_a_thread_through_exec)
{
    for (int round = 0; round < 10; round++) {
        pid_t child = fork();
        if (child == 0) {
            start(collect_until_finished, 0);
            while (GC_get_gc_no() == 0)
                sched_yield();
            // Copying many arguments keeps the thread in the call for several collections.
            enum { ARGUMENTS = 20000 };
            char **arguments = calloc(ARGUMENTS + 1, sizeof *arguments);
            for (int i = 0; i < ARGUMENTS; i++)
                arguments[i] = "true";
            execvp("true", arguments);
            _exit(1);
        }
        expect_success(child);
    }
}
