#include "gc/inspect/linux/symbols.h"

#include "gc/heap/pool.h"
#include "gc/inspect/sort.h"
#include "gc/os/system.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

extern tam_demangler linked_demangler __asm__("__cxa_demangle") __attribute__((weak));
tam_demangler *tam_cxx_demangler = linked_demangler;

// The file may have been replaced since it was loaded, so nothing in it is trusted.
struct file {
    long fd;
    size_t bytes;
};

static bool read_at(struct file file, void *to, size_t bytes, size_t offset)
{
    for (size_t done = 0; done < bytes;) {
        long got =
            tam_syscall(SYS_pread64, file.fd, (char *)to + done, bytes - done, offset + done);
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

// Followed by a zero byte. NULL if it cannot be read.
static void *copy_part(struct file file, size_t offset, size_t bytes)
{
    if (offset > file.bytes || bytes > file.bytes - offset)
        return NULL;
    void *copy = tam_pool_alloc(TAM_POOL_UNSCANNED, bytes + 1, TAM_POOL_ALIGNMENT);
    if (!copy || read_at(file, copy, bytes, offset))
        return copy;
    tam_pool_free(copy);
    return NULL;
}

static void read_table(struct file file, struct tam_symbols *symbols)
{
    Elf64_Ehdr header = {0};
    if (!read_at(file, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return;
    Elf64_Shdr *sections = copy_part(file, header.e_shoff, header.e_shnum * sizeof *sections);
    if (!sections)
        return;
    const Elf64_Shdr *table = NULL;
    for (size_t i = 0; i < header.e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB || (sections[i].sh_type == SHT_DYNSYM && !table))
            table = &sections[i];
    if (table && table->sh_link < header.e_shnum) {
        const Elf64_Shdr *strings = &sections[table->sh_link];
        symbols->items = copy_part(file, table->sh_offset, table->sh_size);
        symbols->names = copy_part(file, strings->sh_offset, strings->sh_size);
        symbols->count = symbols->items && symbols->names ? table->sh_size / sizeof(Elf64_Sym) : 0;
        symbols->name_bytes = strings->sh_size;
    }
    tam_pool_free(sections);
}

struct tam_symbols tam_symbols_read(const char *path)
{
    struct tam_symbols symbols = {0};
    long fd = tam_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return symbols;
    long bytes = tam_syscall(SYS_lseek, fd, 0, SEEK_END);
    if (bytes > 0)
        read_table((struct file){fd, (size_t)bytes}, &symbols);
    tam_syscall(SYS_close, fd);
    return symbols;
}

void tam_symbols_free(struct tam_symbols *symbols)
{
    if (symbols->items)
        tam_pool_free(symbols->items);
    if (symbols->names)
        tam_pool_free(symbols->names);
    *symbols = (struct tam_symbols){0};
}

static void sort_and_filter(struct tam_symbols *symbols)
{
    size_t kept = 0;
    for (size_t i = 0; i < symbols->count; i++) {
        Elf64_Sym symbol = symbols->items[i];
        unsigned type = ELF64_ST_TYPE(symbol.st_info);
        symbol.st_value += type == STT_TLS ? TAM_TLS_SYMBOLS : 0;
        if ((type == STT_FUNC || type == STT_OBJECT || type == STT_TLS) && symbol.st_size &&
            symbol.st_shndx != SHN_UNDEF && symbol.st_name < symbols->name_bytes)
            symbols->items[kept++] = symbol;
    }
    symbols->count = kept;
    tam_sort_by(symbols, st_value);
    symbols->is_sorted = true;
}

const Elf64_Sym *tam_symbols_find(struct tam_symbols *symbols, size_t offset)
{
    if (!symbols->is_sorted)
        sort_and_filter(symbols);
    if (!symbols->count)
        return NULL;
    size_t end = tam_count_up_to(symbols, st_value, offset);
    // Of several names for one place, the shortest is the familiar one: strdup, not __strdup.
    const Elf64_Sym *best = NULL;
    for (size_t i = end;
         i > 0 && symbols->items[i - 1].st_value == symbols->items[end - 1].st_value;) {
        const Elf64_Sym *symbol = &symbols->items[--i];
        if (offset - symbol->st_value < symbol->st_size &&
            (!best ||
             strlen(symbols->names + symbol->st_name) < strlen(symbols->names + best->st_name)))
            best = symbol;
    }
    return best;
}

void tam_demangle(char *name, size_t capacity)
{
    int status;
    char *spelled = tam_cxx_demangler && strncmp(name, "_Z", 2) == 0
                        ? tam_cxx_demangler(name, NULL, NULL, &status)
                        : NULL;
    if (spelled)
        (void)snprintf(name, capacity, "%s", spelled);
    free(spelled);
}

static void find_symbol(struct tam_place *place, size_t base)
{
    struct tam_symbols symbols = tam_symbols_read(place->module);
    const Elf64_Sym *symbol = tam_symbols_find(&symbols, base + place->module_offset);
    (void)snprintf(place->symbol, sizeof place->symbol, "%s",
                   symbol ? symbols.names + symbol->st_name : "");
    place->symbol_offset = symbol ? base + place->module_offset - symbol->st_value : 0;
    tam_symbols_free(&symbols);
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
    find_symbol(place, 0);
    return true;
}

void tam_place_in_tls(struct tam_place *place, const char *loaders_name, size_t offset)
{
    tam_module_path(place->module, loaders_name);
    place->module_offset = offset;
    find_symbol(place, TAM_TLS_SYMBOLS);
}
