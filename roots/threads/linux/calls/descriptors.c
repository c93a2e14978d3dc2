// What a call's descriptor makes it wait for: how much data, and for how long.
#include "roots/threads/linux/calls/wait.h"

#include "gc/os/system.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <termios.h>

// From the kernel's Documentation/admin-guide/devices.txt.
enum { MEMORY_MAJOR = 1, ZERO = 5, FULL = 7, RANDOM = 8, URANDOM = 9 };
enum { OLD_MASTER_MAJOR = 2, TERMINAL_MAJOR = 5, MASTER = 2 };

bool tam_socket_option(const struct tam_wait *wait, int name, void *value, unsigned bytes)
{
    return wait->call.number != SYS_getrandom &&
           tam_syscall(SYS_getsockopt, tam_descriptor_of(wait), SOL_SOCKET, name, value, &bytes) ==
               0;
}

int tam_socket_number(const struct tam_wait *wait, int name)
{
    int value;
    return tam_socket_option(wait, name, &value, sizeof value) ? value : 0;
}

// False unless the call reads a terminal that is not in canonical mode. The master side of one
// gives the other side's settings.
static bool read_raw_settings(const struct tam_wait *wait, struct termios *settings)
{
    struct stat status;
    // The kernel's structure is the start of libc's.
    return !tam_is_sending(wait) && wait->call.number != SYS_getrandom &&
           tam_syscall(SYS_fstat, tam_descriptor_of(wait), &status) == 0 &&
           S_ISCHR(status.st_mode) && major(status.st_rdev) != OLD_MASTER_MAJOR &&
           status.st_rdev != makedev(TERMINAL_MAJOR, MASTER) &&
           tam_syscall(SYS_ioctl, tam_descriptor_of(wait), TCGETS, settings) == 0 &&
           !(settings->c_lflag & ICANON);
}

uint64_t tam_terminal_timeout_ns(const struct tam_wait *wait)
{
    struct termios settings;
    return read_raw_settings(wait, &settings) && settings.c_cc[VMIN] == 0
               ? settings.c_cc[VTIME] * (TAM_NS_PER_S / 10)
               : 0;
}

static bool read_timeout(const struct tam_wait *wait, struct timeval *timeout)
{
    return tam_socket_option(wait, tam_is_sending(wait) ? SO_SNDTIMEO : SO_RCVTIMEO, timeout,
                             sizeof *timeout);
}

uint64_t tam_socket_timeout_ns(const struct tam_wait *wait)
{
    struct timeval timeout;
    if (!read_timeout(wait, &timeout))
        return 0;
    return tam_min((uint64_t)timeout.tv_sec, UINT32_MAX) * TAM_NS_PER_S +
           (uint64_t)timeout.tv_usec * 1000;
}

bool tam_descriptor_restarts_calls(const struct tam_wait *wait)
{
    struct stat status;
    struct timeval timeout;
    if (wait->call.number == SYS_getrandom || wait->shape.form == TAM_BYTE_COUNT ||
        wait->call.number == SYS_splice)
        return false;
    if (read_timeout(wait, &timeout))
        return !timerisset(&timeout);
    return tam_syscall(SYS_fstat, tam_descriptor_of(wait), &status) == 0 &&
           S_ISFIFO(status.st_mode);
}

// These fill any buffer unless a signal comes.
static bool is_endless_device(dev_t device)
{
    unsigned number = minor(device);
    return major(device) == MEMORY_MAJOR &&
           (number == ZERO || number == FULL || number == RANDOM || number == URANDOM);
}

static size_t goal_of_receiving(const struct tam_wait *wait, const struct stat *status)
{
    if (tam_socket_number(wait, SO_TYPE) == SOCK_STREAM)
        return tam_flags_of(wait) & MSG_WAITALL ? SIZE_MAX
                                                : (size_t)tam_socket_number(wait, SO_RCVLOWAT);
    if (S_ISCHR(status->st_mode) && is_endless_device(status->st_rdev))
        return SIZE_MAX;
    // With a timer between bytes, a second read would wait for its first without one.
    struct termios settings;
    return read_raw_settings(wait, &settings) && settings.c_cc[VTIME] == 0 ? settings.c_cc[VMIN]
                                                                           : 0;
}

static bool sends_all(const struct tam_wait *wait, const struct stat *status)
{
    if (wait->shape.form == TAM_BYTE_COUNT && S_ISREG(status->st_mode))
        return true;
    if (wait->shape.flags || wait->shape.form == TAM_BYTE_COUNT)
        return tam_socket_number(wait, SO_TYPE) == SOCK_STREAM;
    return S_ISFIFO(status->st_mode) || S_ISCHR(status->st_mode) || S_ISSOCK(status->st_mode);
}

size_t tam_transfer_goal(const struct tam_wait *wait)
{
    if (wait->call.number == SYS_getrandom)
        return SIZE_MAX;
    struct stat status;
    if ((tam_flags_of(wait) &
         (MSG_DONTWAIT | MSG_OOB | MSG_PEEK | MSG_WAITFORONE | MSG_ZEROCOPY | MSG_ERRQUEUE)) ||
        tam_syscall(SYS_fstat, tam_descriptor_of(wait), &status) < 0)
        return 0;
    size_t goal;
    if (wait->shape.form == TAM_MESSAGES)
        goal = tam_socket_number(wait, SO_TYPE) != SOCK_STREAM ? SIZE_MAX : 0;
    else if (tam_is_sending(wait))
        goal = sends_all(wait, &status) ? SIZE_MAX : 0;
    else
        goal = goal_of_receiving(wait, &status);
    long mode = goal > 1 ? tam_syscall(SYS_fcntl, tam_descriptor_of(wait), F_GETFL) : -1;
    return mode >= 0 && !(mode & O_NONBLOCK) ? goal : 0;
}
