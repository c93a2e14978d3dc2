// A runtime in a DLL, for a program that knows nothing of Tamis.
#include "tests/support/batch.h"

void work(void)
{
    static _Thread_local slot in_tls[HELD];
    slot on_stack[HELD];
    struct batch *first = hold("a guest's TLS", in_tls, HELD);
    struct batch *second = hold("a guest's frame", on_stack, HELD);
    collect();
    check_held(first, in_tls);
    check_held(second, on_stack);
    drop(in_tls, HELD);
    check_reclaimed(first);
}
