// Thread-local slots that the dynamic linker allocates on each thread's first use.
#include "../case.h"

__thread slot exported[HELD] __attribute__((tls_model("global-dynamic")));
static __thread slot internal[HELD] __attribute__((tls_model("local-dynamic")));

slot *exported_slots(void)
{
    return exported;
}

slot *internal_slots(void)
{
    return internal;
}
