#include "gc/inspect/linux/symbols.h"

#include "gc/os/memory.h"
#include "gc/os/system.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// The file may have been replaced since it was loaded, so nothing in it is trusted.
struct file {
    const char *bytes;
    size_t size;
};

static const void *part(struct file file, size_t offset, size_t size, size_t alignment)
{
    return offset <= file.size && size <= file.size - offset && offset % alignment == 0
               ? file.bytes + offset
               : NULL;
}

static void visit_table(struct file file, const Elf64_Shdr *table, const Elf64_Shdr *strings,
                        tam_symbol_visitor *visit, void *context)
{
    const Elf64_Sym *symbols = part(file, table->sh_offset, table->sh_size, _Alignof(Elf64_Sym));
    const char *names = part(file, strings->sh_offset, strings->sh_size, 1);
    if (!symbols || !names || strings->sh_size == 0 || names[strings->sh_size - 1] != 0)
        return;
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && symbols[i].st_name < strings->sh_size)
            visit(&symbols[i], names + symbols[i].st_name, context);
}

static void visit_file(struct file file, tam_symbol_visitor *visit, void *context)
{
    const Elf64_Ehdr *header = part(file, 0, sizeof *header, 1);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return;
    const Elf64_Shdr *sections =
        part(file, header->e_shoff, header->e_shnum * sizeof *sections, _Alignof(Elf64_Shdr));
    for (size_t i = 0; sections && i < header->e_shnum; i++)
        if ((sections[i].sh_type == SHT_SYMTAB || sections[i].sh_type == SHT_DYNSYM) &&
            sections[i].sh_link < header->e_shnum)
            visit_table(file, &sections[i], &sections[sections[i].sh_link], visit, context);
}

void tam_symbols_visit(const char *path, tam_symbol_visitor *visit, void *context)
{
    long fd = tam_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    long size = tam_syscall(SYS_lseek, fd, 0, SEEK_END);
    long mapped = size > 0 ? tam_syscall(SYS_mmap, NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : -1;
    tam_syscall(SYS_close, fd);
    if (mapped < 0)
        return;
    visit_file((struct file){(const char *)mapped, (size_t)size}, visit, context);
    tam_os_unmap((void *)mapped, (size_t)size);
}

struct search {
    struct tam_place *place;
    unsigned type;
};

static void take_if_covers(const Elf64_Sym *symbol, const char *name, void *context)
{
    const struct search *search = context;
    struct tam_place *place = search->place;
    size_t offset = place->module_offset - symbol->st_value;
    if (ELF64_ST_TYPE(symbol->st_info) != search->type || offset >= symbol->st_size)
        return;
    (void)snprintf(place->symbol, sizeof place->symbol, "%s", name);
    place->symbol_offset = offset;
}

static void find_symbol(struct tam_place *place, unsigned type)
{
    place->symbol[0] = 0;
    tam_symbols_visit(place->module, take_if_covers, &(struct search){place, type});
}

void tam_module_path(char path[TAM_MODULE_PATH_BYTES], const char *loaders_name)
{
    // Valgrind answers truly only for the first, which is gone once the main thread has exited.
    static const char *const links[] = {"/proc/self/exe", "/proc/thread-self/exe"};
    for (size_t i = 0; !*loaders_name && i < TAM_COUNT(links); i++) {
        long length =
            tam_syscall(SYS_readlinkat, AT_FDCWD, links[i], path, TAM_MODULE_PATH_BYTES - 1);
        if (length >= 0) {
            path[length] = 0;
            return;
        }
    }
    (void)snprintf(path, TAM_MODULE_PATH_BYTES, "%s", *loaders_name ? loaders_name : "the program");
}

// The place's offset is an absolute address until its module is found.
static int take_if_inside(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct tam_place *place = context;
    size_t offset = place->module_offset - module->dlpi_addr;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr *header = &module->dlpi_phdr[i];
        if (header->p_type == PT_LOAD && offset - header->p_vaddr < header->p_memsz) {
            tam_module_path(place->module, module->dlpi_name);
            place->module_offset = offset;
            return 1;
        }
    }
    return 0;
}

bool tam_place_of_address(struct tam_place *place, const void *address)
{
    place->module_offset = (uintptr_t)address;
    if (!dl_iterate_phdr(take_if_inside, place))
        return false;
    find_symbol(place, STT_OBJECT);
    return true;
}

void tam_place_in_tls(struct tam_place *place, const char *loaders_name, size_t offset)
{
    tam_module_path(place->module, loaders_name);
    place->module_offset = offset;
    find_symbol(place, STT_TLS);
}
