#include "roots/modules/linux/imports.h"

#include <string.h>

struct dynamic_section {
    uintptr_t values[DT_NUM];
    size_t relative_count; // These relocations come first, name no symbol, and are most of them.
};

static void read_dynamic_section(const struct dl_phdr_info *module, struct dynamic_section *section)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const Elf64_Dyn *entry = (Elf64_Dyn *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag < DT_NUM)
                section->values[entry->d_tag] = entry->d_un.d_val;
            else if (entry->d_tag == DT_RELACOUNT)
                section->relative_count = entry->d_un.d_val;
        }
    }
}

// glibc relocates the addresses in a writable dynamic section; musl leaves them.
static const void *address_in(const struct dl_phdr_info *module, uintptr_t value)
{
    return (void *)(value < module->dlpi_addr ? module->dlpi_addr + value : value);
}

static const tam_word *search(const struct dl_phdr_info *module, const uintptr_t values[DT_NUM],
                              int table_tag, int size_tag, size_t first, const char *name)
{
    const Elf64_Rela *relocations = address_in(module, values[table_tag]);
    const Elf64_Sym *symbols = address_in(module, values[DT_SYMTAB]);
    const char *names = address_in(module, values[DT_STRTAB]);
    for (size_t i = first; i < values[size_tag] / sizeof *relocations; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (symbol->st_shndx == SHN_UNDEF && strcmp(names + symbol->st_name, name) == 0)
            return (const tam_word *)(module->dlpi_addr + relocations[i].r_offset);
    }
    return NULL;
}

const tam_word *tam_import_slot(const struct dl_phdr_info *module, const char *name)
{
    struct dynamic_section section = {0};
    read_dynamic_section(module, &section);
    const tam_word *slot =
        search(module, section.values, DT_RELA, DT_RELASZ, section.relative_count, name);
    return slot ? slot : search(module, section.values, DT_JMPREL, DT_PLTRELSZ, 0, name);
}
