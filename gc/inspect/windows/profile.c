// The heap profile is Linux's alone. No object is ever sampled here, so only `init` is reached.
#include "gc/inspect/profile.h"

#include "gc/cycle/events.h"
#include "gc/os/message.h"
#include "gc/os/settings.h"

#include <errno.h>

size_t tam_sample_period;

void tam_profile_init(void)
{
    if (tam_setting_text("TAMIS_PROFILE"))
        tam_complain("ignoring TAMIS_PROFILE: there are no heap profiles on Windows");
    if (tam_setting_text("TAMIS_RETENTION"))
        tam_complain("ignoring TAMIS_RETENTION: there are no retention reports on Windows");
}

void tam_profile_add(struct tam_object object, size_t weight)
{
    (void)object, (void)weight;
}

void tam_profile_forget(struct tam_object object)
{
    (void)object;
}

void tam_profile_drop_dead(bool young)
{
    (void)young;
}

int tam_profile_write(const char *path)
{
    (void)path;
    return ENOSYS;
}

void tam_profile_finish(void)
{
}

void tam_profile_start(void)
{
}

int tam_retention_write(const char *path)
{
    (void)path;
    return ENOSYS;
}
