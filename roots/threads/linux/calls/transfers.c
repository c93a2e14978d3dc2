// Taking up again a call that moves data or makes a connection. A signal makes such a call return a
// short count, or fail with EINTR if its socket has a timeout.
#include "roots/threads/linux/calls/wait.h"

#include "gc/os/system.h"
#include "roots/threads/linux/calls/readable.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <sys/uio.h>

// No call moves more, with or without a signal.
#define MOST_BYTES 0x7fff0000L
// /dev/zero and /dev/urandom, which fill any buffer unless a signal comes.
enum { MEMORY_DEVICES = 1 };

static bool is_sending(const struct tam_wait *wait)
{
    return wait->shape.family == TAM_SENDING;
}

static long flags_of(const struct tam_wait *wait)
{
    return wait->shape.flags ? (int)wait->call.arguments[wait->shape.flags - 1] : 0;
}

static bool read_option(const struct tam_wait *wait, int name, void *value, socklen_t bytes)
{
    return wait->call.number != SYS_getrandom &&
           tam_syscall(SYS_getsockopt, wait->call.arguments[0], SOL_SOCKET, name, value, &bytes) ==
               0;
}

// 0 if the descriptor is no socket.
static int socket_type(const struct tam_wait *wait)
{
    int type;
    return read_option(wait, SO_TYPE, &type, sizeof type) ? type : 0;
}

// 0 if there is none.
static uint64_t socket_timeout_ns(const struct tam_wait *wait)
{
    struct timeval timeout;
    if (!read_option(wait, is_sending(wait) ? SO_SNDTIMEO : SO_RCVTIMEO, &timeout, sizeof timeout))
        return 0;
    return tam_min((uint64_t)timeout.tv_sec, UINT32_MAX) * TAM_NS_PER_S +
           (uint64_t)timeout.tv_usec * 1000;
}

// The first attempt has the socket's whole timeout. Further stops must not put that off.
static long attempt(struct tam_wait *wait, const struct tam_call *call)
{
    uint64_t began = tam_now_ns();
    long result;
    while ((result = tam_doze(wait, call)) == TAM_CUT) {
        uint64_t timeout = socket_timeout_ns(wait);
        if (!timeout)
            continue;
        struct pollfd socket = {(int)wait->call.arguments[0], is_sending(wait) ? POLLOUT : POLLIN,
                                0};
        result = tam_now_ns() >= began + timeout
                     ? 0
                     : tam_doze_until(wait, (struct tam_call){SYS_ppoll, {(long)&socket, 1}},
                                      TAM_TIMESPEC, 3, began + timeout);
        if (result <= 0) {
            result = result < 0 ? result : call->number == SYS_connect ? -EALREADY : -EAGAIN;
            break;
        }
    }
    // A connection that times out is one that this call began.
    return result == -EALREADY && call->number == SYS_connect && wait->was_asleep ? -EINPROGRESS
                                                                                  : result;
}

// Whether the call waits until all its data has moved.
static bool insists(const struct tam_wait *wait)
{
    if (wait->call.number == SYS_getrandom)
        return true;
    long flags = flags_of(wait);
    long descriptor = wait->call.arguments[0];
    if (flags & (MSG_DONTWAIT | MSG_OOB | MSG_PEEK | MSG_WAITFORONE | MSG_ZEROCOPY))
        return false;
    if (!is_sending(wait) && wait->shape.flags && wait->shape.form != TAM_MESSAGES &&
        !(flags & MSG_WAITALL))
        return false;
    struct stat status;
    if (tam_syscall(SYS_fstat, descriptor, &status) < 0)
        return false;
    bool insisting;
    if (wait->shape.form == TAM_MESSAGES)
        insisting = socket_type(wait) != SOCK_STREAM;
    else if (wait->shape.flags || wait->shape.form == TAM_BYTE_COUNT)
        insisting = socket_type(wait) == SOCK_STREAM;
    else if (is_sending(wait))
        insisting = S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode) || S_ISSOCK(status.st_mode);
    else
        insisting = S_ISCHR(status.st_mode) && major(status.st_rdev) == MEMORY_DEVICES;
    long mode = insisting ? tam_syscall(SYS_fcntl, descriptor, F_GETFL) : -1;
    return mode >= 0 && !(mode & O_NONBLOCK);
}

// What is left of the buffer that `done` bytes end in. Empty if they are all.
static struct iovec rest_of_vector(const struct iovec *vector, size_t count, size_t done)
{
    for (size_t i = 0; i < count; i++) {
        // The kernel has just read it.
        struct iovec buffer = vector[i];
        if (done < buffer.iov_len)
            return (struct iovec){(char *)buffer.iov_base + done, buffer.iov_len - done};
        done -= buffer.iov_len;
    }
    return (struct iovec){0};
}

// The next stretch of data. Its length counts messages, if the call does.
static struct iovec next_piece(const struct tam_wait *wait, long done)
{
    const long *data = &wait->call.arguments[wait->shape.subject - 1];
    struct msghdr message;
    if (done >= MOST_BYTES)
        return (struct iovec){0};
    switch (wait->shape.form) {
    case TAM_BUFFER:
        return rest_of_vector(&(struct iovec){(void *)data[0], (size_t)data[1]}, 1, (size_t)done);
    case TAM_IOVECS:
        return rest_of_vector((const void *)data[0], (unsigned)data[1], (size_t)done);
    case TAM_MESSAGE:
        // A receiver's room for control messages has been overwritten, and one of them ends a call.
        if (!tam_read_if_readable(&message, data[0], sizeof message) ||
            (!is_sending(wait) && message.msg_control))
            return (struct iovec){0};
        return rest_of_vector(message.msg_iov, (size_t)message.msg_iovlen, (size_t)done);
    case TAM_MESSAGES:
        return (struct iovec){(struct mmsghdr *)data[0] + done,
                              tam_saturating_sub(tam_min((unsigned)data[1], UIO_MAXIOV), done)};
    default:
        return (struct iovec){NULL, tam_saturating_sub((size_t)data[0], (size_t)done)};
    }
}

static struct tam_call call_for_piece(const struct tam_wait *wait, struct iovec piece)
{
    struct tam_call call = wait->call;
    long *data = &call.arguments[wait->shape.subject - 1];
    if (wait->shape.form == TAM_BYTE_COUNT) {
        data[0] = (long)piece.iov_len;
        return call;
    }
    data[0] = (long)piece.iov_base;
    data[1] = (long)piece.iov_len;
    if (wait->shape.form == TAM_MESSAGES) {
        // recvmmsg leaves its interruption in the socket, as an error for the next call.
        int error;
        if (!is_sending(wait))
            read_option(wait, SO_ERROR, &error, sizeof error);
    } else if (socket_type(wait)) {
        // A call that has sent something raises no SIGPIPE.
        long flags =
            is_sending(wait) ? (flags_of(wait) & ~MSG_FASTOPEN) | MSG_NOSIGNAL : flags_of(wait);
        call = (struct tam_call){is_sending(wait) ? SYS_sendto : SYS_recvfrom,
                                 {call.arguments[0], data[0], data[1], flags}};
    } else if (wait->shape.form == TAM_IOVECS) {
        call.number = is_sending(wait) ? SYS_write : SYS_read;
    }
    return call;
}

bool tam_transfer_is_short(const struct tam_wait *wait, long count)
{
    return count > 0 && wait->shape.subject && next_piece(wait, count).iov_len && insists(wait);
}

long tam_finish_transfer(struct tam_wait *wait)
{
    long done = wait->result;
    if (done < 0) {
        done = attempt(wait, &wait->call);
        if (!wait->stopped || !tam_transfer_is_short(wait, done))
            return done;
    }
    for (struct iovec piece; (piece = next_piece(wait, done)).iov_len;) {
        struct tam_call call = call_for_piece(wait, piece);
        long moved = attempt(wait, &call);
        if (moved <= 0)
            break;
        done += moved;
        if ((size_t)moved < piece.iov_len && !wait->stopped)
            break;
    }
    return done;
}
