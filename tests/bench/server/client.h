// A paced client. Requests are due at a fixed rate whether or not replies come, and each is timed
// from when it was due, so a stall counts against every request that it delays.
#pragma once

#include "wire.h"

#include <sys/select.h>

enum { PER_MS = 5, REQUESTS = 6000 * PER_MS };

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The connections that have a reply, after waiting at most `ms` for one.
static fd_set await_replies(const int *connections, double ms)
{
    fd_set ready;
    FD_ZERO(&ready);
    for (int i = 0; i < CONNECTIONS; i++)
        FD_SET(connections[i], &ready);
    struct timeval limit = {0, ms > 0 ? (long)(ms * 1000) : 0};
    require(select(FD_SETSIZE, &ready, NULL, NULL, &limit) >= 0, "select");
    return ready;
}

// Requests go to the connections in turn, and each connection answers in order.
static int run_client(const int *connections)
{
    static double latency_ms[REQUESTS];
    int oldest_unanswered[CONNECTIONS];
    uint64_t seed = 17, sum = 0, reply;
    for (int i = 0; i < CONNECTIONS; i++) {
        require(receive_word(connections[i], &reply), "waiting for the greeting");
        oldest_unanswered[i] = i;
    }
    double start = now_ms();
    for (int sent = 0, answered = 0; answered < REQUESTS;) {
        for (; sent < REQUESTS && start + (double)sent / PER_MS <= now_ms(); sent++)
            send_word(connections[sent % CONNECTIONS], next_random(&seed));
        double until_due = sent < REQUESTS ? start + (double)sent / PER_MS - now_ms() : 100;
        fd_set ready = await_replies(connections, until_due);
        for (int i = 0; i < CONNECTIONS; i++) {
            if (!FD_ISSET(connections[i], &ready))
                continue;
            require(receive_word(connections[i], &reply), "waiting for a reply");
            latency_ms[answered++] = now_ms() - start - (double)oldest_unanswered[i] / PER_MS;
            oldest_unanswered[i] += CONNECTIONS;
            sum += reply;
        }
    }
    qsort(latency_ms, REQUESTS, sizeof *latency_ms, by_value);
    fprintf(stderr, "p50_ms %.3f\np99_ms %.3f\np999_ms %.3f\npause_ms %.3f\n",
            latency_ms[REQUESTS / 2], latency_ms[REQUESTS - REQUESTS / 100],
            latency_ms[REQUESTS - REQUESTS / 1000], latency_ms[REQUESTS - 1]);
    return report(sum);
}
