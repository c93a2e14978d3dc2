// What the server and its client share: each request and each reply is one word on a TCP
// connection.
#pragma once

#include "../workloads/bench.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CONNECTIONS = 4 };

static inline void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "server: %s failed: %s\n", what, strerror(errno));
        _exit(1);
    }
}

static inline void send_word(int connection, uint64_t word)
{
    for (size_t sent = 0; sent < sizeof word;) {
        ssize_t count = send(connection, (char *)&word + sent, sizeof word - sent, MSG_NOSIGNAL);
        require(count > 0 || errno == EINTR, "send");
        sent += count > 0 ? count : 0;
    }
}

// False once the other side has closed the connection.
static inline bool receive_word(int connection, uint64_t *word)
{
    for (size_t received = 0; received < sizeof *word;) {
        ssize_t count = recv(connection, (char *)word + received, sizeof *word - received, 0);
        if (count == 0) {
            errno = ECONNRESET;
            return false;
        }
        require(count > 0 || errno == EINTR, "recv");
        received += count > 0 ? count : 0;
    }
    return true;
}
