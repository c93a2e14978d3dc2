// The symbols of an ELF file, copied so that they outlast it. Nothing here calls malloc.
#pragma once

#include "gc/inspect/symbols.h"

#include <elf.h>

// Added to the offsets of thread-local variables, so that one sorted table holds them too.
#define TAM_TLS_SYMBOLS (UINT64_C(1) << 62)

// All zeros is an empty table. The caller synchronises, even for a search.
struct tam_symbols {
    Elf64_Sym *items;
    size_t count;
    char *names;
    size_t name_bytes;
    bool is_sorted;
};

// Reads the full table or, in a stripped file, the dynamic one. It is empty if that fails.
struct tam_symbols tam_symbols_read(const char *path);
void tam_symbols_free(struct tam_symbols *symbols);

// The function or variable that covers an offset in the module, or NULL. Takes logarithmic time,
// after the first search.
const Elf64_Sym *tam_symbols_find(struct tam_symbols *symbols, size_t offset);

// Spells a C++ name as its source does, and leaves any other alone. This one does call malloc.
void tam_demangle(char *name, size_t capacity);

// The C++ runtime's __cxa_demangle, or NULL if there is none.
typedef char *tam_demangler(const char *name, char *buffer, size_t *capacity, int *status);
extern TAM_HIDDEN tam_demangler *tam_cxx_demangler;
