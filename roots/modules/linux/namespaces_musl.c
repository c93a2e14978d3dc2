// musl has one namespace.
#include "roots/modules/linux/namespaces.h"

bool tam_list_other_namespaces(const struct dl_phdr_info *first, size_t listed,
                               bool (*add)(const struct dl_phdr_info *module))
{
    (void)first, (void)listed, (void)add;
    return true;
}
