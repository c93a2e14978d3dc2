#include "gc/process/environment.h"

#include "gc/alloc/cache.h"
#include "gc/alloc/ledger.h"
#include "gc/cycle/schedule.h"
#include "gc/inspect/inspect.h"
#include "gc/mark/workers.h"
#include "gc/os/delay.h"
#include "gc/os/files.h"
#include "gc/os/limits.h"
#include "gc/os/message.h"
#include "gc/os/settings.h"

#include <string.h>

static void apply_flag(const char *name, int *variable)
{
    bool flag;
    if (tam_setting_flag(name, &flag))
        *variable = flag;
}

static void apply_log(void)
{
    tam_setting_flag("GC_PRINT_STATS", &tam_inspect_logs);
    const char *path = tam_setting_text("GC_LOG_FILE");
    if (!path)
        return;
    int fd = tam_os_open_output(path, TAM_APPEND_OR_CREATE);
    if (fd >= 0)
        tam_outlets.log_fd = fd;
    else
        tam_complain("ignoring GC_LOG_FILE=\"%.200s\": expected a file that can be written: %s",
                     path, strerror(-fd));
}

static void apply_sizes(void)
{
    size_t bytes;
    if (tam_setting_size("GC_MAXIMUM_HEAP_SIZE", &bytes))
        tam_footprint.limit = bytes ? bytes : SIZE_MAX;
    if (tam_setting_size("TAMIS_SOFT_LIMIT", &bytes))
        tam_schedule.soft_limit = bytes ? bytes : SIZE_MAX;
    if (tam_setting_size("GC_INITIAL_HEAP_SIZE", &bytes) &&
        !tam_schedule_promise(tam_min(bytes, tam_footprint.limit)))
        tam_complain("ignoring GC_INITIAL_HEAP_SIZE: the system refuses to map %zu bytes", bytes);
    if (tam_setting_count("GC_FREE_SPACE_DIVISOR", 1, UINT32_MAX, &bytes))
        GC_free_space_divisor = bytes;
}

static void apply_markers(void)
{
    size_t count;
    if (tam_setting_count("GC_NPROCS", 1, UINT16_MAX, &count))
        tam_workers_set_count(count);
    if (tam_setting_count("GC_MARKERS", 1, TAM_MAX_MARKERS, &count))
        tam_workers_set_count(count);
}

static void apply_young_mode(void)
{
    const char *text = tam_setting_text("TAMIS_YOUNG");
    bool on;
    if (!text || tam_is_word(text, "auto"))
        return;
    if (tam_is_word(text, "always"))
        tam_schedule.young_mode = TAM_YOUNG_ALWAYS;
    else if (tam_is_word(text, "never"))
        tam_schedule.young_mode = TAM_YOUNG_OFF;
    else if (tam_read_flag(text, &on))
        tam_schedule.young_mode = on ? TAM_YOUNG_AUTO : TAM_YOUNG_OFF;
    else
        tam_complain("ignoring TAMIS_YOUNG=\"%.100s\": expected auto, always, never, or a flag "
                     "such as on or off",
                     text);
}

static void apply_pauses(void)
{
    uint64_t ns;
    if (tam_setting_duration("GC_PAUSE_TIME_TARGET", &ns))
        tam_schedule_set_target(ns);
    bool incremental = false;
    if (tam_setting_flag("GC_ENABLE_INCREMENTAL", &incremental) && incremental)
        tam_schedule_enable_incremental();
}

void tam_environment_apply(void)
{
    apply_log();
    tam_os_choose_group();
    apply_sizes();
    apply_markers();
    apply_young_mode();
    apply_pauses();
    apply_flag("GC_FIND_LEAK", &GC_find_leak);
    apply_flag("GC_ALL_INTERIOR_POINTERS", &GC_all_interior_pointers);
    int disabled = 0;
    apply_flag("GC_DONT_GC", &disabled);
    GC_dont_gc += disabled;
    tam_setting_count("TAMIS_STRESS", 0, SIZE_MAX, &tam_stress_period);
    if (TAM_ASSERTIONS)
        tam_setting_count("TAMIS_TEST_DELAYS", 0, UINT32_MAX, &tam_delay_seed);
}
