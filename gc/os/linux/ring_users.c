#include "gc/os/linux/ring_users.h"

#include "gc/os/system.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

// The kernel's interface, which older headers lack. The calls have these numbers on every
// processor.
enum {
    CALL_ENTER = 426,
    CALL_REGISTER = 427,
    ENTER_REGISTERED_RING = 1 << 4,
    RINGS_PER_THREAD = 16,
    CAPABILITY_IPC_LOCK = 14,
};
#define REGISTER_BUFFERS_WITH_REGISTERED_RING (1U << 31)

static bool is_privileged = true;

// All atomic. A stop orders them before the pause that reads them.
static bool may_exist;
static size_t threads_with_buffers;
static uint64_t doubts;
static bool doubts_are_wanted;

// A ring is exempt from the count if its maker had CAP_IPC_LOCK. What the process was started with
// tells whether it ever can have had that.
void tam_ring_users_init(void)
{
    is_privileged =
        tam_syscall(SYS_prctl, PR_CAPBSET_READ, CAPABILITY_IPC_LOCK) != 0 &&
        (getauxval(AT_UID) == 0 || getauxval(AT_SECURE) ||
         tam_syscall(SYS_prctl, PR_CAP_AMBIENT, PR_CAP_AMBIENT_IS_SET, CAPABILITY_IPC_LOCK) != 0);
}

bool tam_ring_users_are_privileged(void)
{
    return is_privileged;
}

void tam_ring_users_assume_one(void)
{
    if (!tam_ring_users_may_exist())
        __atomic_store_n(&may_exist, true, __ATOMIC_RELAXED);
}

// This submits nothing and waits for nothing. It gives EINVAL if the thread has no context.
static long enter_registered_ring(int index)
{
    return tam_syscall(CALL_ENTER, index, 0, 0, ENTER_REGISTERED_RING);
}

// A request to register no buffers always fails: with EINVAL, unless the ring has some or will not
// say.
static bool registered_ring_may_have_buffers(int index)
{
    return enter_registered_ring(index) != -EBADF &&
           tam_syscall(CALL_REGISTER, index, REGISTER_BUFFERS_WITH_REGISTERED_RING, &index, 0) !=
               -EINVAL;
}

static void set_flag(bool *has_buffers, bool value)
{
    if (*has_buffers != value)
        __atomic_fetch_add(&threads_with_buffers, value ? 1 : SIZE_MAX, __ATOMIC_RELAXED);
    *has_buffers = value;
}

void tam_ring_users_ask_self(bool *has_buffers)
{
    // A filter may kill the process for these calls, and nothing tells which it allows.
    if (tam_syscall(SYS_prctl, PR_GET_SECCOMP) != 0) {
        tam_ring_users_assume_one();
        return;
    }
    long answer = enter_registered_ring(0);
    bool found = false;
    if (answer != -EINVAL && answer != -ENOSYS) {
        tam_ring_users_assume_one();
        for (int index = 0; index < RINGS_PER_THREAD && !found; index++)
            found = registered_ring_may_have_buffers(index);
    }
    set_flag(has_buffers, found);
}

void tam_ring_users_forget(bool *has_buffers)
{
    set_flag(has_buffers, false);
    tam_ring_users_raise_doubt();
}

// The kernel does not count a process's past threads, but each took a number in its namespace.
void tam_ring_users_check_for_passers(void)
{
    static long last_number;
    char text[16];
    long before = last_number;
    bool is_known = __atomic_load_n(&doubts_are_wanted, __ATOMIC_RELAXED) &&
                    !tam_ring_users_may_exist() &&
                    tam_read_file("/proc/sys/kernel/ns_last_pid", text, sizeof text);
    last_number = is_known ? strtol(text, NULL, 10) : 0;
    if (last_number == 0 || last_number != before)
        tam_ring_users_raise_doubt();
}

void tam_ring_users_raise_doubt(void)
{
    __atomic_fetch_add(&doubts, 1, __ATOMIC_RELAXED);
}

uint64_t tam_ring_users_doubts(void)
{
    __atomic_store_n(&doubts_are_wanted, true, __ATOMIC_RELAXED);
    return __atomic_load_n(&doubts, __ATOMIC_RELAXED);
}

bool tam_ring_users_may_exist(void)
{
    return __atomic_load_n(&may_exist, __ATOMIC_RELAXED);
}

bool tam_ring_users_have_buffers(void)
{
    return __atomic_load_n(&threads_with_buffers, __ATOMIC_RELAXED) > 0;
}
