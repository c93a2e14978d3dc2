// A program that reads _r_debug, as <link.h> invites, gets a copy relocation of it. It still
// collects after dlmopen, and the other namespace's data and TLS are roots.
// needs: dlmopen
// module: plain_slots.c gcc -Wl,--as-needed
#include "case.h"

#include <link.h>

int main(int argc, char **argv)
{
    GC_INIT();
    CHECK(argc == 2 && _r_debug.r_version >= 0, "the module is missing");
    void *module = dlmopen(LM_ID_NEWLM, argv[1], RTLD_NOW);
    CHECK(module, "dlmopen: %s", dlerror());
    slot *(*slots)(int is_tls) = symbol(module, "plain_slots");
    struct batch *in_data = hold("another namespace's data", slots(0), HELD);
    struct batch *in_tls = hold("another namespace's TLS", slots(1), HELD);
    collect();
    check_held(in_data, slots(0));
    check_held(in_tls, slots(1));
    return pass();
}
