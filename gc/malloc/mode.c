#include "gc/malloc/mode.h"

#include "gc/heap/pool_span.h"
#include "gc/inspect/linux/lost/check.h"
#include "gc/os/message.h"
#include "gc/os/settings.h"

#include <strings.h>
#include <unistd.h>

struct tam_malloc_mode tam_malloc_mode = {.tag_bytes = sizeof(struct tam_malloc_tag)};

// This may run before any constructor.
static void choose_mode(void)
{
    const char *text = tam_setting_text("TAMIS_MALLOC");
    tam_malloc_mode.collects = text && strcasecmp(text, "collect") == 0;
    if (text && !tam_malloc_mode.collects && strcasecmp(text, "manual") != 0)
        tam_complain("TAMIS_MALLOC=%s is ignored: it can be manual or collect", text);
    tam_malloc_mode.checks_leaks = tam_leak_check_begin();
    if (tam_malloc_mode.checks_leaks && tam_malloc_mode.collects) {
        tam_complain(
            "TAMIS_MALLOC=collect is ignored: it would free the leaks that are to be found");
        tam_malloc_mode.collects = false;
    }
}

void tam_malloc_choose_mode(bool now_or_never)
{
    static bool has_begun;
    tam_pool_classes_init();
    if (has_begun || (!environ && !now_or_never))
        return;
    has_begun = true;
    choose_mode();
    if (tam_malloc_mode.collects || tam_malloc_mode.checks_leaks)
        tam_pool_start_wiping_malloc();
    else
        tam_malloc_mode.tag_bytes = 0;
    tam_malloc_mode.is_chosen = true;
}
