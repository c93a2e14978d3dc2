#include "emutls/emutls.h"

#include "emutls/variables.h"
#include "roots/modules/segments.h"

// So that a static link includes the runtime even if only shared libraries use emulated TLS.
__attribute__((used)) static void *(*const keeps_runtime)(void *) = tam_emutls_get_address;

void tam_emutls_before_collection(void)
{
    static bool reclaim_is_due;
    if (tam_modules_may_have_gone() || reclaim_is_due)
        reclaim_is_due = !tam_emutls_reclaim_variables();
}
