// Every module that the tools have seen loaded. A record outlasts its module, so that a stack can
// be named after dlclose, and a file that is loaded again gets its old record back.
//
// Records are only ever added, so any thread may read them without a lock.
#pragma once

#include "gc/inspect/linux/symbols.h"
#include "gc/os/lock.h"

enum { TAM_MOST_MODULES = 0xfffe };

struct tam_module {
    size_t number; // From 1, which is the program.
    char path[TAM_MODULE_PATH_BYTES];
    struct tam_symbols symbols; // Guarded by tam_naming_lock.

    // Where it is loaded, or last was. The rest are offsets from there.
    uintptr_t base;
    size_t begin;
    size_t end;
    size_t unwind_index; // Its .eh_frame_hdr, or 0.
    Elf64_Phdr code;     // Its first executable segment.

    bool is_loaded;       // Stored with release order, after `base`.
    uint64_t name_digest; // Of the loader's name for it.
    uint64_t file_digest; // Of its inode, size and time.
    size_t last_listing;
};

// Held while symbols are searched and files are written. It comes before the loader's lock.
extern TAM_HIDDEN struct tam_lock tam_naming_lock;

// Catches up with the loader, whose lock it takes. Returns how many modules have been unloaded.
size_t tam_known_modules_update(void);

size_t tam_known_modules_count(void);
struct tam_module *tam_known_module(size_t number);
// The loaded module that holds an address, as of the last update, or NULL.
struct tam_module *tam_known_module_at(uintptr_t address);
// The same by the name that the loader has for it.
struct tam_module *tam_known_module_named(const char *name);

// Frees the locks that other threads held.
void tam_known_modules_forget_in_child(void);
