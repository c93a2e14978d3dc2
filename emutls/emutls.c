#include "emutls/emutls.h"

#include "emutls/rivals.h"
#include "emutls/variables.h"

#include <link.h>

struct module_counts {
    uint64_t loaded;
    uint64_t unloaded;
};

static int read_counts(struct dl_phdr_info *module, size_t size, void *counts)
{
    (void)size;
    *(struct module_counts *)counts = (struct module_counts){module->dlpi_adds, module->dlpi_subs};
    return 1;
}

void tam_emutls_before_collection(void)
{
    static struct module_counts seen = {.loaded = UINT64_MAX};
    static bool reclaim_is_due;

    struct module_counts now;
    dl_iterate_phdr(read_counts, &now);
    tam_emutls_report_rivals(now.loaded != seen.loaded || now.unloaded != seen.unloaded);
    if (reclaim_is_due || now.unloaded != seen.unloaded)
        reclaim_is_due = !tam_emutls_reclaim_variables();
    seen = now;
}
