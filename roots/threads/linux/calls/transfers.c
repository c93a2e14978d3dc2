// Taking up again a call that moves data or makes a connection. A signal makes such a call return a
// short count, or fail with EINTR if its socket has a timeout.
#include "roots/threads/linux/calls/wait.h"

#include "gc/os/system.h"
#include "roots/threads/linux/calls/readable.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

// No call moves more, with or without a signal.
#define MOST_BYTES 0x7fff0000L

// What a call gives whose descriptor's timeout has passed.
static long timed_out(const struct tam_wait *wait)
{
    int domain = tam_socket_number(wait, SO_DOMAIN);
    if (!domain)
        return 0;
    return wait->call.number == SYS_connect && domain != AF_UNIX ? -EALREADY : -EAGAIN;
}

// Positive if the descriptor is ready by the deadline.
static long await_readiness(struct tam_wait *wait, uint64_t deadline_ns)
{
    // A splice may have been waiting for its pipe, which has no timeout.
    if (tam_now_ns() >= deadline_ns && wait->call.number != SYS_splice)
        return 0;
    struct pollfd file = {(int)tam_descriptor_of(wait), tam_is_sending(wait) ? POLLOUT : POLLIN, 0};
    return tam_doze_until(wait, (struct tam_call){SYS_ppoll, {(long)&file, 1}}, TAM_TIMESPEC, 3,
                          deadline_ns);
}

// The first attempt has the descriptor's whole timeout. Further stops must not put that off.
static long attempt(struct tam_wait *wait, const struct tam_call *call)
{
    uint64_t began = tam_now_ns();
    long result;
    while ((result = tam_doze(wait, call)) == TAM_CUT) {
        uint64_t timeout = tam_max(tam_socket_timeout_ns(wait), tam_terminal_timeout_ns(wait));
        if (timeout && (result = await_readiness(wait, began + timeout)) <= 0) {
            result = result < 0 ? result : timed_out(wait);
            break;
        }
    }
    // A connection that times out is one that this call began.
    return result == -EALREADY && call->number == SYS_connect && wait->was_asleep ? -EINPROGRESS
                                                                                  : result;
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

// A splice does not wait for its pipe a second time.
static size_t bytes_at_hand(const struct tam_wait *wait)
{
    int bytes = 0;
    if (wait->call.number != SYS_splice)
        return SIZE_MAX;
    tam_syscall(SYS_ioctl, wait->call.arguments[0], FIONREAD, &bytes);
    return (size_t)bytes;
}

// The next stretch of data. Its length counts messages, if the call does.
static struct iovec next_stretch(const struct tam_wait *wait, long done)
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
            (!tam_is_sending(wait) && message.msg_control))
            return (struct iovec){0};
        return rest_of_vector(message.msg_iov, (size_t)message.msg_iovlen, (size_t)done);
    case TAM_MESSAGES:
        return (struct iovec){(struct mmsghdr *)data[0] + done,
                              tam_saturating_sub(tam_min((unsigned)data[1], UIO_MAXIOV), done)};
    default:
        return (struct iovec){
            NULL, tam_min(tam_saturating_sub((size_t)data[0], (size_t)done), bytes_at_hand(wait))};
    }
}

// As much of that as the call would have waited for.
static struct iovec next_piece(const struct tam_wait *wait, long done)
{
    struct iovec piece = next_stretch(wait, done);
    if (piece.iov_len)
        piece.iov_len =
            tam_min(piece.iov_len, tam_saturating_sub(tam_transfer_goal(wait), (size_t)done));
    return piece;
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
        if (!tam_is_sending(wait))
            tam_socket_option(wait, SO_ERROR, &error, sizeof error);
    } else if (tam_socket_number(wait, SO_TYPE)) {
        // A call that has sent something raises no SIGPIPE.
        long flags = tam_is_sending(wait) ? (tam_flags_of(wait) & ~MSG_FASTOPEN) | MSG_NOSIGNAL
                                          : tam_flags_of(wait);
        call = (struct tam_call){tam_is_sending(wait) ? SYS_sendto : SYS_recvfrom,
                                 {call.arguments[0], data[0], data[1], flags}};
    } else if (wait->shape.form == TAM_IOVECS) {
        call.number = tam_is_sending(wait) ? SYS_write : SYS_read;
    }
    return call;
}

bool tam_transfer_is_short(const struct tam_wait *wait, long count)
{
    return count > 0 && wait->shape.subject && next_piece(wait, count).iov_len;
}

long tam_finish_transfer(struct tam_wait *wait)
{
    uint64_t began = tam_now_ns();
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
        // A receiver's timeout is for the whole call, unless it counts messages.
        uint64_t timeout = tam_is_sending(wait) || wait->shape.form == TAM_MESSAGES
                               ? 0
                               : tam_socket_timeout_ns(wait);
        if (timeout && tam_now_ns() - began >= timeout)
            break;
    }
    return done;
}
