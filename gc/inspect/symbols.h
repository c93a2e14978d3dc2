// Names for addresses, from the modules' files. Nothing here calls malloc.
#pragma once

#include "gc/os/base.h"

enum { TAM_MODULE_PATH_BYTES = 512 };

struct tam_place {
    char module[TAM_MODULE_PATH_BYTES];
    size_t module_offset; // As the module's symbols count it.
    char symbol[256];     // Empty if there is none.
    size_t symbol_offset;
};

// Copies the path of a module, to which the loader gives no name if it is the program.
void tam_module_path(char path[TAM_MODULE_PATH_BYTES], const char *loaders_name);

// False if the address is in no module. Takes the loader's lock.
bool tam_place_of_address(struct tam_place *place, const void *address);
void tam_place_in_tls(struct tam_place *place, const char *loaders_name, size_t offset);
