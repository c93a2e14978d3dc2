// The check of a kind's number that the program has passed.
#pragma once

#include "gc/heap/kinds.h"
#include "gc/os/message.h"
#include "gc/process/init.h"

// Aborts if there is no such kind. No lock may be held, as the built-in kinds exist only once the
// collector has started.
TAM_INLINE unsigned tam_checked_kind(const char *call, int kind)
{
    if (tam_unlikely((unsigned)kind >= tam_kind_count)) {
        tam_ensure_initialized();
        if ((unsigned)kind >= tam_kind_count)
            tam_fatal("%s: there is no kind %d", call, kind);
    }
    return (unsigned)kind;
}
