#include "roots/threads/choice.h"

#include "gc/os/message.h"
#include "gc/os/settings.h"

bool tam_only_known_threads;

static bool chosen;

static bool is_valid(const char *setting)
{
    return setting && (tam_is_word(setting, "all") || tam_is_word(setting, "known"));
}

bool tam_threads_choice_is_known(void)
{
    const char *setting =
        __atomic_load_n(&chosen, __ATOMIC_ACQUIRE) ? NULL : tam_setting_text("TAMIS_THREADS");
    return is_valid(setting) ? tam_is_word(setting, "known") : tam_only_known_threads;
}

void tam_threads_choose(void)
{
    const char *setting = tam_setting_text("TAMIS_THREADS");
    if (setting && !is_valid(setting))
        tam_complain("ignoring TAMIS_THREADS=\"%.200s\": expected all or known", setting);
    tam_only_known_threads = tam_threads_choice_is_known();
    __atomic_store_n(&chosen, true, __ATOMIC_RELEASE);
}
