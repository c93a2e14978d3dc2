#include "roots/modules/linux/foreign_runtimes.h"

#include "roots/modules/linux/imports.h"
#include "roots/stacks/peek.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

// NULL with any other C library.
__attribute__((weak, visibility("default"))) const char *gnu_get_libc_version(void);

static bool uses_glibc_malloc;
static bool has_unthreaded_runtime;

static bool contains(const struct dl_phdr_info *module, uintptr_t address)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[i];
        if (header->p_type == PT_LOAD &&
            address - (module->dlpi_addr + header->p_vaddr) < header->p_memsz)
            return true;
    }
    return false;
}

// libgcc looks for a function that musl lacks, and that glibc had in libpthread before 2.34.
static bool has_unthreaded_libgcc(const struct dl_phdr_info *module)
{
    if (gnu_get_libc_version && strverscmp(gnu_get_libc_version(), "2.34") >= 0)
        return false;
    const tam_word *slot = tam_import_slot(module, "__pthread_key_create");
    return slot && !*slot && tam_import_slot(module, "pthread_getspecific");
}

void tam_foreign_begin_listing(void)
{
    has_unthreaded_runtime = false;
}

void tam_foreign_note_module(const struct dl_phdr_info *module)
{
    // In a static program, which has no loader, any malloc is in the same module as libc.
    if (gnu_get_libc_version && getauxval(AT_BASE) &&
        contains(module, (uintptr_t)gnu_get_libc_version))
        uses_glibc_malloc = contains(module, (uintptr_t)malloc) && !tam_is_emulated();
    has_unthreaded_runtime = has_unthreaded_runtime || has_unthreaded_libgcc(module);
}

bool tam_foreign_uses_glibc_malloc(void)
{
    return uses_glibc_malloc;
}

bool tam_foreign_has_unthreaded_runtime(void)
{
    return has_unthreaded_runtime;
}
