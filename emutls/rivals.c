#include "emutls/rivals.h"

#include "emutls/emutls.h"
#include "gc/os/message.h"
#include "gc/os/vector.h"
#include "roots/stacks/linux/peek.h"

#include <link.h>
#include <string.h>

// A word that the loader fills with the address of `__emutls_get_address` for one module.
struct import {
    const uintptr_t *slot;
    uintptr_t own_definition; // The module's, or 0.
    const char *module;
    uintptr_t target; // What the slot held when it was last judged.
};

// Those not yet bound. A lazy one is filled at the first call, which may be long after loading.
static TAM_VECTOR(struct import) unbound;
static TAM_VECTOR(const uintptr_t *) reported;
static bool has_rival; // Among the modules that are loaded.

static const char *name_of(const struct dl_phdr_info *module)
{
    return module->dlpi_name && *module->dlpi_name ? module->dlpi_name : "the program";
}

// A fork in the middle of another thread's dlclose leaves the child a module that is only listed.
static bool is_mapped(const struct dl_phdr_info *module)
{
    return tam_is_readable(module->dlpi_phdr);
}

static void read_dynamic_section(const struct dl_phdr_info *module, uintptr_t values[DT_NUM],
                                 size_t *relative_count)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const Elf64_Dyn *entry = (Elf64_Dyn *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag < DT_NUM)
                values[entry->d_tag] = entry->d_un.d_val;
            else if (entry->d_tag == DT_RELACOUNT)
                *relative_count = entry->d_un.d_val;
        }
    }
}

// glibc relocates the addresses in a writable dynamic section; musl leaves them.
static const void *address_in(const struct dl_phdr_info *module, uintptr_t value)
{
    return (void *)(value < module->dlpi_addr ? module->dlpi_addr + value : value);
}

static void find_in_relocations(const struct dl_phdr_info *module, const uintptr_t values[DT_NUM],
                                int table_tag, int size_tag, size_t first)
{
    const Elf64_Rela *relocations = address_in(module, values[table_tag]);
    const Elf64_Sym *symbols = address_in(module, values[DT_SYMTAB]);
    const char *names = address_in(module, values[DT_STRTAB]);
    for (size_t i = first; i < values[size_tag] / sizeof *relocations; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (strcmp(names + symbol->st_name, "__emutls_get_address") != 0)
            continue;
        struct import import = {.slot = (uintptr_t *)(module->dlpi_addr + relocations[i].r_offset),
                                .own_definition =
                                    symbol->st_shndx ? module->dlpi_addr + symbol->st_value : 0,
                                .module = name_of(module)};
        (void)tam_vector_push(&unbound, import);
    }
}

static int find_imports(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (!is_mapped(module))
        return 0;
    uintptr_t values[DT_NUM] = {0};
    size_t relative_count = 0; // These come first, name no symbol, and are most of the table.
    read_dynamic_section(module, values, &relative_count);
    find_in_relocations(module, values, DT_RELA, DT_RELASZ, relative_count);
    find_in_relocations(module, values, DT_JMPREL, DT_PLTRELSZ, 0);
    return 0;
}

static bool contains(const struct dl_phdr_info *module, uintptr_t address)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - (module->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return true;
    }
    return false;
}

static void report(const struct import *import, const char *runtime)
{
    has_rival = true;
    for (size_t i = 0; i < reported.count; i++)
        if (reported.items[i] == import->slot)
            return;
    (void)tam_vector_push(&reported, import->slot);
    tam_complain("%s uses the emulated-TLS runtime of %s, so its thread-local variables are not "
                 "roots and nothing is collected while it is loaded; link it with the flags of "
                 "`pkg-config --libs tamis`, or preload Tamis",
                 import->module, runtime);
}

// Returns nonzero if the import is bound to a function in this module.
static int judge_binding(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    struct import *import = argument;
    if (!is_mapped(module))
        return 0;
    uintptr_t target = import->target = __atomic_load_n(import->slot, __ATOMIC_RELAXED);
    bool is_lazy_stub =
        contains(module, (uintptr_t)import->slot) && target != import->own_definition;
    if (!contains(module, target) || is_lazy_stub)
        return 0;
    if (!contains(module, (uintptr_t)tam_emutls_get_address))
        report(import, name_of(module));
    return 1;
}

void tam_emutls_report_rivals(bool modules_changed)
{
    if (modules_changed) {
        unbound.count = 0;
        has_rival = false;
        dl_iterate_phdr(find_imports, NULL);
    }
    for (size_t i = unbound.count; i-- > 0;)
        if (!tam_is_readable(unbound.items[i].slot) ||
            dl_iterate_phdr(judge_binding, &unbound.items[i]))
            unbound.items[i] = unbound.items[--unbound.count];
}

bool tam_emutls_all_are_roots(void)
{
    for (size_t i = 0; i < unbound.count; i++)
        if (*unbound.items[i].slot != unbound.items[i].target)
            return false; // Bound just now, to a runtime that the next collection will judge.
    return !has_rival;
}
