// What the cases of libtamis-malloc share.
#pragma once

#define GC_NO_THREAD_REDIRECTS // They would start the collector.
#include "../case.h"

#include <malloc.h>
#include <stdbool.h>
#include <sys/wait.h>

// One of each sort: cells, a run of pages, and a mapping of its own.
static const size_t sorts_of_size[] = {HELD * sizeof(slot), 16000, 100000, MIB, 9 * MIB};
enum { SORTS = sizeof sorts_of_size / sizeof *sorts_of_size };

OUTLINE void *must(void *block)
{
    CHECK(block, "an allocation failed");
    return block;
}

OUTLINE bool is_filled(const void *block, size_t bytes, int byte)
{
    const unsigned char *first = (const unsigned char *)block;
    return bytes == 0 || (*first == byte && memcmp(first, first + 1, bytes - 1) == 0);
}

OUTLINE size_t draw(uint64_t *state, size_t below)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 33) % below;
}

// Mostly small, and now and then of any sort.
OUTLINE size_t draw_size(uint64_t *state)
{
    return 1 + draw(state, (size_t)16 << draw(state, draw(state, 100) ? 9 : 19));
}

OUTLINE void wait_for_success(pid_t child)
{
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0,
          "a child ended with status %#x", status);
}
