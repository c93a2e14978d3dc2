// musl never unloads a module, and has one namespace.
#include "roots/libc.h"

void tam_loader_freeze(void (*function)(void *), void *argument)
{
    function(argument);
}

bool tam_loader_list_namespaces(bool (*add)(const struct dl_phdr_info *module))
{
    (void)add;
    return true;
}

bool tam_loader_has_namespaces(const struct dl_phdr_info *any, size_t listed)
{
    (void)any;
    (void)listed;
    return false;
}

bool tam_loader_is_held_by_caller(void)
{
    return false;
}

bool tam_loader_after_fork(void)
{
    return false;
}
