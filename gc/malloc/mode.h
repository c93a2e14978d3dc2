// What malloc does besides handing out blocks. The process's first calls fix it.
#pragma once

#include "gc/os/base.h"

struct tam_malloc_mode {
    bool is_chosen;
    bool collects;
    bool checks_leaks;
    // Those of a tag, or 0 if neither of the two is set. Blocks that come before the choice have a
    // tag, in case.
    size_t tag_bytes;
};

extern TAM_HIDDEN struct tam_malloc_mode tam_malloc_mode;

// Unless it is `now_or_never`, this waits for a later call if libc has yet to set the environment
// up. It is over before there can be a second thread.
void tam_malloc_choose_mode(bool now_or_never);

// The word after a block's usable bytes, where an overrun can spoil it. It keeps a pointer just
// past the block within the block's cell. All zeros unless the leak check has seen the block
// allocated.
struct tam_malloc_tag {
    uint32_t low_bytes; // Of the size that was asked for.
    uint32_t stack;     // See gc/inspect/linux/lost/stacks.h.
} __attribute__((may_alias));

// The size that was asked for if the tag tells, and otherwise all that there is room for.
TAM_INLINE size_t tam_malloc_asked_bytes(struct tam_malloc_tag tag, size_t room)
{
    size_t slack = (uint32_t)(room - tag.low_bytes);
    return tag.stack && slack <= room ? room - slack : room;
}
