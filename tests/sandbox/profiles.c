// Imitations of common sandboxes, in which nothing may be killed or lost and collection goes on.
// Each names the calls that it forbids, leaving out those that only some processors have.
#include "filter.h"
#include "subject.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>

#include <limits.h>
#include <signal.h>

TestSuite(profiles, .timeout = 60);

#define INSTALL(list, lowest_unknown, action)                                                      \
    install_filter(list, sizeof(list) / sizeof *(list), lowest_unknown, action)

// Every later call counts as forbidden, as it is by any list that was made before it.
enum { CLONE3 = 435, FIRST_RECENT_CALL = 438, IO_URING_SETUP = 425 };

static const int for_administrators[] = {SYS_acct,
                                         SYS_bpf,
                                         SYS_clock_settime,
                                         SYS_delete_module,
                                         SYS_fanotify_init,
                                         SYS_finit_module,
                                         SYS_init_module,
                                         SYS_kexec_load,
                                         SYS_mount,
                                         SYS_open_by_handle_at,
                                         SYS_perf_event_open,
                                         SYS_pivot_root,
                                         SYS_quotactl,
                                         SYS_reboot,
                                         SYS_setdomainname,
                                         SYS_sethostname,
                                         SYS_settimeofday,
                                         SYS_swapoff,
                                         SYS_swapon,
                                         SYS_syslog,
                                         SYS_umount2,
                                         SYS_vhangup};

// The rest of what `systemd-analyze syscall-filter @system-service` leaves out in systemd 252.
static const int not_for_services[] = {
    SYS_adjtimex,   SYS_chroot,    SYS_clock_adjtime, SYS_fanotify_mark, SYS_mincore,
    SYS_pkey_alloc, SYS_pkey_free, SYS_pkey_mprotect, SYS_ptrace,        SYS_seccomp};

// The group @ipc.
static const int ipc[] = {SYS_memfd_create,
                          SYS_mq_getsetattr,
                          SYS_mq_notify,
                          SYS_mq_open,
                          SYS_mq_timedreceive,
                          SYS_mq_timedsend,
                          SYS_mq_unlink,
                          SYS_msgctl,
                          SYS_msgget,
                          SYS_msgrcv,
                          SYS_msgsnd,
                          SYS_pipe2,
                          SYS_process_vm_readv,
                          SYS_process_vm_writev,
                          SYS_semctl,
                          SYS_semget,
                          SYS_semop,
                          SYS_semtimedop,
                          SYS_shmat,
                          SYS_shmctl,
                          SYS_shmdt,
                          SYS_shmget};

// The group @resources, which hardened units take away too.
static const int resources[] = {
    SYS_ioprio_set,        SYS_mbind,         SYS_migrate_pages,  SYS_move_pages,
    SYS_sched_setaffinity, SYS_sched_setattr, SYS_sched_setparam, SYS_sched_setscheduler,
    SYS_set_mempolicy,     SYS_setpriority,   SYS_setrlimit};

// The rest of what Docker's default profile leaves out for a container's default capabilities.
static const int not_for_containers[] = {
    SYS_add_key, SYS_get_mempolicy, IO_URING_SETUP, SYS_kcmp,        SYS_keyctl,
    SYS_mbind,   SYS_migrate_pages, SYS_move_pages, SYS_request_key, SYS_set_mempolicy,
    SYS_setns,   SYS_unshare,       SYS_userfaultfd};

static unsigned action;

static void as_service(void)
{
    INSTALL(for_administrators, FIRST_RECENT_CALL, action);
    INSTALL(not_for_services, UINT_MAX, action); // Last, since it forbids further filters.
}

static void as_hardened_service(void)
{
    // Without a ring the subject makes no pipe.
    INSTALL((int[]){IO_URING_SETUP}, UINT_MAX, SECCOMP_RET_ERRNO | ENOSYS);
    INSTALL(ipc, UINT_MAX, action);
    INSTALL(resources, UINT_MAX, action);
    as_service();
}

static void as_container(void)
{
    INSTALL((int[]){CLONE3}, UINT_MAX, SECCOMP_RET_ERRNO | ENOSYS);
    INSTALL(for_administrators, FIRST_RECENT_CALL, action);
    INSTALL(not_for_containers, UINT_MAX, action);
}

static void (*confine)(void);

static void run_confined(void)
{
    confine();
    execlp("env", "env", SUBJECT, "nothing", NULL);
    fail("cannot run the subject: %s", strerror(errno));
}

static void expect_collection(void (*profile)(void), unsigned on_forbidden_call)
{
    confine = profile;
    action = on_forbidden_call;
    struct outcome got = run_function(run_confined);
    cr_expect(got.status == COLLECTED && !*got.err, "status %d: %s", got.status, got.err);
}

Test(profiles, systemd_system_service)
{
    expect_collection(as_service, SECCOMP_RET_KILL_PROCESS);
    expect_collection(as_service, SECCOMP_RET_ERRNO | EPERM);
}

Test(profiles, systemd_system_service_without_ipc_and_resources)
{
    expect_collection(as_hardened_service, SECCOMP_RET_KILL_PROCESS);
    expect_collection(as_hardened_service, SECCOMP_RET_ERRNO | EPERM);
}

Test(profiles, docker_default)
{
    expect_collection(as_container, SECCOMP_RET_ERRNO | EPERM);
}

static void make_forbidden_call(void)
{
    action = SECCOMP_RET_KILL_PROCESS;
    as_hardened_service();
    syscall(SYS_process_vm_readv, 0, 0, 0, 0, 0, 0);
}

Test(profiles, the_imitation_does_kill)
{
    cr_assert_eq(run_function(make_forbidden_call).status, 128 + SIGSYS);
}
