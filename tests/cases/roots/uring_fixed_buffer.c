// Pointers that io_uring reads into a registered buffer in the heap keep their objects alive, even
// if the buffer is unregistered before the next collection.
// needs: kernel
#include "case.h"

#include "../support/ring.h"

enum { BYTES = 64 * 1024 };

static struct ring ring;
static slot *buffer, ballast;

OUTLINE struct batch *send_batch(void)
{
    slot stack[HELD];
    struct batch *b = hold("a registered io_uring buffer", stack, HELD);
    ring_copy(&ring, (void *)buffer, (void *)stack, sizeof stack);
    drop(stack, HELD);
    return b;
}

OUTLINE void await_collection(void)
{
    scrub();
    for (GC_word number = GC_get_gc_no(); GC_get_gc_no() == number;)
        churn();
}

int main(void)
{
    GC_INIT();
    for (int i = 0; i < 1000000; i++) { // Enough old objects for young collections to pay.
        slot *node = GC_MALLOC(24);
        *node = ballast;
        ballast = (void *)node;
    }
    buffer = GC_MALLOC(BYTES);
    // Where io_uring is not allowed, as in Docker, there is nothing to lose.
    for (int round = 0; round < 20 && (round > 0 || ring_open(&ring)); round++) {
        ring_register(&ring, (void *)buffer, BYTES);
        await_collection();
        struct batch *b = send_batch();
        if (round % 2)
            ring_unregister(&ring);
        await_collection();
        check_held(b, buffer);
        if (round % 2 == 0)
            ring_unregister(&ring);
    }
    return pass();
}
