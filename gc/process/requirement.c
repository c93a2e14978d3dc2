// The check is a rehearsal of a collection's stop, so it knows of every obstacle that a real one
// would meet. The code that meets the obstacle names it.
#include "gc/process/requirement.h"

#include "gc/cycle/pause.h"
#include "gc/os/message.h"
#include "gc/os/settings.h"
#include "roots/roots.h"

static void ignore_root(const struct tam_root *root, void *context)
{
    (void)root;
    (void)context;
}

static void look_for_roots(void *found_all)
{
    *(bool *)found_all = tam_roots_visit(ignore_root, NULL);
}

void tam_require_collection(void)
{
    bool found_all = false;
    tam_collect_hold_still(look_for_roots, &found_all);
    if (!found_all)
        tam_fatal("collection is required, but this process's threads cannot all be stopped or its "
                  "roots cannot all be found");
}

void tam_requirement_apply_setting(void)
{
    bool required;
    if (tam_setting_flag("TAMIS_REQUIRE_COLLECTION", &required) && required)
        tam_require_collection();
}
