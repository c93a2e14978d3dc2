#include "emutls/emutls.h"

#include "emutls/variables.h"

#include <link.h>

// So that a static link includes the runtime even if only shared libraries use emulated TLS.
__attribute__((used)) static void *(*const keeps_runtime)(void *) = tam_emutls_get_address;

static int read_unloads(struct dl_phdr_info *module, size_t size, void *unloads)
{
    (void)size;
    *(uint64_t *)unloads = module->dlpi_subs;
    return 1;
}

void tam_emutls_before_collection(void)
{
    static uint64_t unloads_seen;
    static bool reclaim_is_due;

    uint64_t unloads = 0;
    dl_iterate_phdr(read_unloads, &unloads);
    if (reclaim_is_due || unloads != unloads_seen)
        reclaim_is_due = !tam_emutls_reclaim_variables();
    unloads_seen = unloads;
}
