// What a loaded module takes from others.
#pragma once

#include "gc/os/base.h"

#include <link.h>

// The word that the loader fills with this symbol's address for the module, or NULL if there is
// none. Takes time in proportion to the module's imports.
const tam_word *tam_import_slot(const struct dl_phdr_info *module, const char *name);
