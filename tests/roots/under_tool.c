// A program with threads, to run under debugging tools.
#include "scenes.h"

static _Thread_local slot local[HELD];

static void undergo(void)
{
    struct batch *b = hold("TLS", local, HELD);
    undergo_collections();
    check_held(b, local);
}

static void scene(void)
{
    hold_around("a stack", undergo);
}

int main(void)
{
    try_every_way(scene);
    puts("ok");
    return 0;
}
