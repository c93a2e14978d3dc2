// The symbols of an ELF file.
#pragma once

#include "gc/inspect/symbols.h"

#include <elf.h>

typedef void tam_symbol_visitor(const Elf64_Sym *symbol, const char *name, void *context);

// Reports what a file defines, in its full and its dynamic symbol table, if it can be read.
void tam_symbols_visit(const char *path, tam_symbol_visitor *visit, void *context);
