// musl never unloads a module.
#include "roots/threads/linux/libc.h"

// NULL in a static link.
extern const struct r_debug *const debugger_view __asm__("_dl_debug_addr") __attribute__((weak));

void tam_loader_freeze(void (*function)(void *), void *argument)
{
    function(argument);
}

// The counter moves with every call of dlopen, even for a module that is loaded.
bool tam_loader_has_only(size_t listed)
{
    const struct link_map *map = &debugger_view && debugger_view ? debugger_view->r_map : NULL;
    for (; map && listed > 1; listed--)
        map = map->l_next;
    return map && !map->l_next;
}

bool tam_loader_is_held_by_caller(void)
{
    return false;
}

bool tam_loader_is_wanted(void)
{
    return false;
}

bool tam_loader_after_fork(void)
{
    return false;
}
