// What the loaded modules show of other emulated-TLS runtimes, and of the malloc that they use.
#pragma once

#include "roots/modules/foreign_controls.h"

#include <link.h>

// For while the modules are being listed: first `begin`, and then each of them.
void tam_foreign_begin_listing(void);
void tam_foreign_note_module(const struct dl_phdr_info *module);
