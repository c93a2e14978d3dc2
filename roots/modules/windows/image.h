// Reading a module as the loader has mapped it. This takes no lock, so the caller must know that
// the module stays: because the world is stopped, or because the program is using it.
#pragma once

#include "gc/os/windows/api.h"

// NULL if the address is in no module.
const char *tam_image_at(const void *address);

// NULL unless it is a 64-bit module.
const IMAGE_NT_HEADERS *tam_image_headers(const char *base);
// NULL if there is none.
const IMAGE_SECTION_HEADER *tam_image_section_at(const IMAGE_NT_HEADERS *headers, size_t offset);
const void *tam_image_directory(const char *base, size_t which);

bool tam_image_exports(const char *base, const void *address);
// What the module's import of this name is bound to, or NULL if it has none.
void *tam_image_import(const char *base, const char *name);
