// A module that allocates and collects as it is loaded and unloaded.
#include "tests/support/batch.h"

enum { COUNT = 20 };

static slot in_data[COUNT];
static _Thread_local slot in_tls[COUNT];
static struct batch *tls_batch;
struct batch *data_batch;

void check_module(void)
{
    check_held(data_batch, in_data);
    check_held(tls_batch, in_tls);
}

__attribute__((constructor)) static void fill(void)
{
    data_batch = hold("a module's data", in_data, COUNT);
    tls_batch = hold("a module's TLS", in_tls, COUNT);
    GC_gcollect();
}

__attribute__((destructor)) static void check_at_unload(void)
{
    GC_gcollect();
    check_held(data_batch, in_data);
}
