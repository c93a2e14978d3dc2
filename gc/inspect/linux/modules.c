#include "gc/inspect/linux/modules.h"

#include "gc/heap/pool.h"
#include "gc/inspect/names.h"
#include "gc/os/memory.h"
#include "gc/os/system.h"
#include "roots/threads/linux/libc.h"

#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

struct tam_lock tam_naming_lock;

static struct tam_lock lock; // For changes. It comes after the loader's.
static struct tam_module **modules;
static size_t count; // Stored with release order.
static size_t listings;
static size_t known_changes; // The loader's count of loads and unloads. Release order too.

size_t tam_known_modules_count(void)
{
    return __atomic_load_n(&count, __ATOMIC_ACQUIRE);
}

struct tam_module *tam_known_module(size_t number)
{
    return modules[number - 1];
}

struct tam_module *tam_known_module_at(uintptr_t address)
{
    for (size_t i = 0, known = tam_known_modules_count(); i < known; i++) {
        struct tam_module *module = modules[i];
        if (__atomic_load_n(&module->is_loaded, __ATOMIC_ACQUIRE) &&
            address - module->base - module->begin < module->end - module->begin)
            return module;
    }
    return NULL;
}

struct tam_module *tam_known_module_named(const char *name)
{
    uint64_t digest = tam_digest_name(0, name);
    for (size_t i = 0, known = tam_known_modules_count(); i < known; i++)
        if (__atomic_load_n(&modules[i]->is_loaded, __ATOMIC_ACQUIRE) &&
            modules[i]->name_digest == digest)
            return modules[i];
    return NULL;
}

// The program may change its directory before anyone reads the path.
static void find_path(char path[TAM_MODULE_PATH_BYTES], const char *name)
{
    bool is_relative = name[0] != '/' && strchr(name, '/');
    if (!is_relative || tam_syscall(SYS_getcwd, path, TAM_MODULE_PATH_BYTES) <= 0) {
        tam_module_path(path, name);
        return;
    }
    size_t length = strlen(path);
    (void)snprintf(path + length, TAM_MODULE_PATH_BYTES - length, "/%s",
                   strncmp(name, "./", 2) == 0 ? name + 2 : name);
}

static uint64_t digest_file(const char *path)
{
    struct stat file;
    uint64_t digest = tam_digest_name(0, path);
    if (path[0] != '/' || stat(path, &file) != 0)
        return digest;
    digest = tam_digest_word(tam_digest_word(digest, file.st_ino), (uint64_t)file.st_size);
    return tam_digest_word(digest, file.st_mtim.tv_sec * TAM_NS_PER_S + file.st_mtim.tv_nsec);
}

static void measure(struct tam_module *module, const struct dl_phdr_info *loaded)
{
    module->begin = SIZE_MAX;
    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        const Elf64_Phdr *header = &loaded->dlpi_phdr[i];
        if (header->p_type == PT_GNU_EH_FRAME)
            module->unwind_index = header->p_vaddr;
        if (header->p_type != PT_LOAD)
            continue;
        module->begin = tam_min(module->begin, header->p_vaddr);
        module->end = tam_max(module->end, header->p_vaddr + header->p_memsz);
        if ((header->p_flags & PF_X) && !module->code.p_memsz)
            module->code = *header;
    }
}

// NULL if memory is exhausted.
static struct tam_module *record_of(const struct dl_phdr_info *loaded)
{
    uint64_t name_digest = tam_digest_name(0, loaded->dlpi_name);
    for (size_t i = 0; i < count; i++)
        if (modules[i]->is_loaded && modules[i]->base == loaded->dlpi_addr &&
            modules[i]->name_digest == name_digest)
            return modules[i];

    static char path[TAM_MODULE_PATH_BYTES];
    find_path(path, loaded->dlpi_name);
    uint64_t file_digest = digest_file(path);
    for (size_t i = 0; i < count; i++) {
        if (modules[i]->file_digest == file_digest && modules[i]->last_listing != listings) {
            modules[i]->name_digest = name_digest;
            return modules[i];
        }
    }

    struct tam_module *module =
        count < TAM_MOST_MODULES
            ? tam_pool_alloc(TAM_POOL_UNSCANNED, sizeof *module, TAM_POOL_ALIGNMENT)
            : NULL;
    if (!module)
        return NULL;
    module->number = count + 1;
    module->name_digest = name_digest;
    module->file_digest = file_digest;
    memcpy(module->path, path, sizeof path);
    // Now, since the file may be deleted or rebuilt. The vDSO has none.
    if (path[0] == '/')
        module->symbols = tam_symbols_read(path);
    measure(module, loaded);
    modules[count] = module;
    __atomic_store_n(&count, count + 1, __ATOMIC_RELEASE);
    return module;
}

static int list_module(struct dl_phdr_info *loaded, size_t size, void *changes)
{
    (void)size;
    if (!*(size_t *)changes)
        *(size_t *)changes = loaded->dlpi_adds + loaded->dlpi_subs + 1;
    struct tam_module *module = record_of(loaded);
    if (module) {
        module->base = loaded->dlpi_addr;
        module->last_listing = listings;
        __atomic_store_n(&module->is_loaded, true, __ATOMIC_RELEASE);
    }
    return 0;
}

static void list_modules(void *unused)
{
    (void)unused;
    TAM_SCOPE_OF(&lock, scope);
    if (!modules && !(modules = tam_os_map(TAM_MOST_MODULES * sizeof *modules)))
        return;
    listings++;
    size_t changes = 0;
    dl_iterate_phdr(list_module, &changes);
    for (size_t i = 0; i < count; i++)
        if (modules[i]->last_listing != listings)
            __atomic_store_n(&modules[i]->is_loaded, false, __ATOMIC_RELAXED);
    __atomic_store_n(&known_changes, changes, __ATOMIC_RELEASE);
}

static int compare_counters(struct dl_phdr_info *first, size_t size, void *unloads)
{
    (void)size;
    *(size_t *)unloads = first->dlpi_subs;
    // In a static program, glibc calls malloc before it has described the program.
    if (!first->dlpi_phnum)
        return 1;
    size_t changes = first->dlpi_adds + first->dlpi_subs + 1;
    return changes == __atomic_load_n(&known_changes, __ATOMIC_ACQUIRE) ? 1 : -1;
}

size_t tam_known_modules_update(void)
{
    size_t unloads = 0;
    if (dl_iterate_phdr(compare_counters, &unloads) < 0)
        tam_loader_freeze(list_modules, NULL);
    return unloads;
}

void tam_known_modules_forget_in_child(void)
{
    lock = tam_naming_lock = (struct tam_lock){0};
}
