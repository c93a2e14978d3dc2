#include "gc/inspect/inspect.h"

#include "gc/inspect/verify.h"
#include "gc/os/settings.h"

void tam_inspect_init(void)
{
    tam_setting_flag("TAMIS_VERIFY", &tam_verifying);
}
