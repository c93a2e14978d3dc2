// The system calls that can wait, and how each is taken up again. See signal(7) and
// restart_syscall(2).
#include "roots/threads/linux/calls/wait.h"

#include "gc/os/system.h"
#include "roots/threads/linux/calls/readable.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <time.h>

// The same on every processor, and missing from older headers.
enum { IO_URING_ENTER = 426, OPENAT2 = 437, EPOLL_PWAIT2 = 441, FUTEX_WAITV = 449 };
enum { FUTEX2_WAIT = 455, NO_WAIT = 8 }; // The second is RWF_NOWAIT.

// From <linux/futex.h>, which musl's compiler wrapper cannot see.
enum { FUTEX_WAIT = 0, FUTEX_LOCK_PI = 6, FUTEX_WAIT_BITSET = 9, FUTEX_LOCK_PI2 = 13 };
enum { FUTEX_OPERATION_BITS = 127 };

#define SHAPE(...) ((struct tam_call_shape){.family = __VA_ARGS__})

static const struct tam_call_shape restarting = {.family = TAM_UNTIMED, .restarts = true};

static struct tam_call_shape shape_of_futex(const long *arguments)
{
    switch (arguments[1] & FUTEX_OPERATION_BITS) {
    case FUTEX_WAIT:
        return arguments[3] ? SHAPE(TAM_KERNEL_TIMED, TAM_TIMESPEC, 4) : restarting;
    case FUTEX_WAIT_BITSET:
        return arguments[3] ? SHAPE(TAM_KERNEL_TIMED) : restarting;
    case FUTEX_LOCK_PI:
    case FUTEX_LOCK_PI2:
        return SHAPE(TAM_UNTIMED, .never_interrupted = true);
    default:
        return SHAPE(TAM_LEFT_ALONE);
    }
}

// One that fills a pipe takes what there is, and one that empties a pipe goes on until it has.
static struct tam_call_shape shape_of_splice(const long *arguments)
{
    if (arguments[5] & SPLICE_F_NONBLOCK)
        return SHAPE(TAM_UNTIMED);
    return tam_syscall(SYS_fcntl, arguments[2], F_GETPIPE_SZ) > 0
               ? SHAPE(TAM_RECEIVING)
               : SHAPE(TAM_SENDING, TAM_BYTE_COUNT, 5, .writes_third = true);
}

// pselect6 and io_pgetevents take a pair of words, of which the first points to the mask.
static bool has_mask(long pair)
{
    tam_word mask;
    return pair && tam_read_if_readable(&mask, pair, sizeof mask) && mask;
}

static struct tam_call_shape with_mask(struct tam_call_shape shape, bool sets_mask)
{
    shape.sets_mask = shape.awaits_signals = sets_mask;
    return shape;
}

// Newer processors have only the more general forms of these, so they get numbers that no call has.
#ifndef SYS_poll
enum { SYS_poll = -0x10000, SYS_select, SYS_epoll_wait, SYS_pause, SYS_open };
#endif

struct tam_call_shape tam_shape_of(const struct tam_call *call)
{
    const long *arguments = call->arguments;
    switch (call->number) {
    case SYS_poll:
        return SHAPE(TAM_KERNEL_TIMED, TAM_MILLISECONDS, 3);
    case SYS_select:
        return SHAPE(TAM_COUNTED_DOWN, TAM_TIMEVAL, 5);
    case SYS_epoll_wait:
        return SHAPE(TAM_UNDATED_EINTR, TAM_MILLISECONDS, 4);
    case SYS_pause:
        return SHAPE(TAM_UNTIMED, .awaits_signals = true);
    case SYS_wait4:
    case SYS_waitid:
    case SYS_mq_timedsend:
    case SYS_mq_timedreceive:
        return restarting;
    case SYS_open:
    case SYS_openat:
    case OPENAT2:
    case SYS_flock:
    case SYS_fcntl:
    case SYS_ioctl:
    case SYS_msgsnd:
    case SYS_msgrcv:
    case SYS_semop:
    case SYS_tee:
    case SYS_vmsplice:
    case FUTEX_WAITV:
    case FUTEX2_WAIT:
        return SHAPE(TAM_UNTIMED);
    case IO_URING_ENTER:
        return SHAPE(TAM_RING);
    case SYS_rt_sigsuspend:
        return with_mask(SHAPE(TAM_UNTIMED), true);
    case SYS_futex:
        return shape_of_futex(arguments);
    case SYS_restart_syscall:
        return SHAPE(TAM_KERNEL_TIMED);
    case SYS_nanosleep:
        return SHAPE(TAM_KERNEL_TIMED, TAM_TIMESPEC, 1, .remainder = 2);
    case SYS_clock_nanosleep:
        return arguments[1] & TIMER_ABSTIME
                   ? SHAPE(TAM_UNTIMED)
                   : SHAPE(TAM_KERNEL_TIMED, TAM_TIMESPEC, 3, .remainder = 4);
    case SYS_ppoll:
        return with_mask(SHAPE(TAM_COUNTED_DOWN, TAM_TIMESPEC, 3), arguments[3]);
    case SYS_pselect6:
        return with_mask(SHAPE(TAM_COUNTED_DOWN, TAM_TIMESPEC, 5), has_mask(arguments[5]));
    case SYS_epoll_pwait:
        return with_mask(SHAPE(TAM_UNDATED_EINTR, TAM_MILLISECONDS, 4), arguments[4]);
    case EPOLL_PWAIT2:
        return with_mask(SHAPE(TAM_UNDATED_EINTR, TAM_TIMESPEC, 4), arguments[4]);
    case SYS_rt_sigtimedwait:
        return SHAPE(TAM_UNDATED_EINTR, TAM_TIMESPEC, 3);
    case SYS_semtimedop:
        return SHAPE(TAM_UNDATED, TAM_TIMESPEC, 4);
    case SYS_io_getevents:
        return SHAPE(TAM_UNDATED, TAM_TIMESPEC, 5, .counts_events = true);
    case SYS_io_pgetevents:
        return with_mask(SHAPE(TAM_UNDATED, TAM_TIMESPEC, 5, .counts_events = true),
                         has_mask(arguments[5]));
    case SYS_accept:
    case SYS_accept4:
        return SHAPE(TAM_RECEIVING);
    case SYS_getrandom:
        return SHAPE(TAM_RECEIVING, TAM_BUFFER, 1);
    case SYS_read:
    case SYS_pread64:
        return SHAPE(TAM_RECEIVING, TAM_BUFFER, 2);
    case SYS_readv:
    case SYS_preadv:
        return SHAPE(TAM_RECEIVING, TAM_IOVECS, 2);
    case SYS_preadv2:
        return arguments[5] & NO_WAIT ? SHAPE(TAM_LEFT_ALONE) : SHAPE(TAM_RECEIVING, TAM_IOVECS, 2);
    case SYS_pwritev2: // With no offset and no flags it is writev.
        return arguments[3] != -1 || (int)arguments[5] ? SHAPE(TAM_SENDING)
                                                       : SHAPE(TAM_SENDING, TAM_IOVECS, 2);
    case SYS_recvfrom:
        return SHAPE(TAM_RECEIVING, TAM_BUFFER, 2, .flags = 4);
    case SYS_recvmsg:
        return SHAPE(TAM_RECEIVING, TAM_MESSAGE, 2, .flags = 3);
    case SYS_recvmmsg:
        return SHAPE(TAM_RECEIVING, TAM_MESSAGES, 2, .flags = 4);
    case SYS_connect:
        return SHAPE(TAM_SENDING);
    case SYS_write:
        return SHAPE(TAM_SENDING, TAM_BUFFER, 2);
    case SYS_writev:
        return SHAPE(TAM_SENDING, TAM_IOVECS, 2);
    case SYS_sendto:
        return SHAPE(TAM_SENDING, TAM_BUFFER, 2, .flags = 4);
    case SYS_sendmsg:
        return SHAPE(TAM_SENDING, TAM_MESSAGE, 2, .flags = 3);
    case SYS_sendmmsg:
        return SHAPE(TAM_SENDING, TAM_MESSAGES, 2, .flags = 4);
    case SYS_sendfile:
        return SHAPE(TAM_SENDING, TAM_BYTE_COUNT, 4);
    case SYS_copy_file_range:
        return SHAPE(TAM_SENDING, TAM_BYTE_COUNT, 5, .writes_third = true);
    case SYS_splice:
        return shape_of_splice(arguments);
    default:
        return SHAPE(TAM_LEFT_ALONE);
    }
}
