// A runtime in a DLL, for a program that knows nothing of Tamis.
#include "tests/windows/places.h"

static void check_own_tls(void)
{
    static _Thread_local slot slots[HELD];
    check_slots("a guest's TLS", slots);
}

void work(void)
{
    slot slots[HELD];
    struct batch *b = hold("a guest's frame", slots, HELD);
    check_own_tls();
    check_held(b, slots);
}
