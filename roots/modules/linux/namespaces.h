// The modules that dlmopen and LD_AUDIT load, which dl_iterate_phdr leaves out: it lists only its
// caller's namespace. Needs the module list frozen.
#pragma once

#include "gc/os/base.h"

#include <link.h>

// Calls `add` for each of them. `first` is the first module that dl_iterate_phdr gave, out of
// `listed`. False if `add` was, or if some cannot be seen.
bool tam_list_other_namespaces(const struct dl_phdr_info *first, size_t listed,
                               bool (*add)(const struct dl_phdr_info *module));
