// Names for addresses, from the modules' files. Nothing here calls malloc.
#pragma once

#include "gc/os/base.h"

#include <elf.h>

enum { TAM_MODULE_PATH_BYTES = 512 };

struct tam_place {
    char module[TAM_MODULE_PATH_BYTES];
    size_t module_offset; // As the module's symbols count it.
    char symbol[256];     // Empty if there is none.
    size_t symbol_offset;
};

// Copies the path of a module, to which the loader gives no name if it is the program.
void tam_module_path(char path[TAM_MODULE_PATH_BYTES], const char *loaders_name);

typedef void tam_symbol_visitor(const Elf64_Sym *symbol, const char *name, void *context);

// Reports what a file defines, in its full and its dynamic symbol table, if it can be read.
void tam_symbols_visit(const char *path, tam_symbol_visitor *visit, void *context);

// False if the address is in no module. Takes the loader's lock.
bool tam_place_of_address(struct tam_place *place, const void *address);
void tam_place_in_tls(struct tam_place *place, const char *loaders_name, size_t offset);
