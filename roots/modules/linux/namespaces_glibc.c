// The loader's state starts with an array that has a record for each namespace, which in turn
// starts with its list of modules and their number. The interface for debuggers leads to the same
// lists, but only from glibc 2.35, and not in a program that has a copy of _r_debug.
//
// The size of those records and the layout of a module's vary with the version. So a list is
// recognised by what its first module says of itself, and fields are located in Tamis's own module,
// whose values dl_iterate_phdr gives.
#include "roots/modules/linux/namespaces.h"

#include "roots/stacks/peek.h"
#include "roots/threads/linux/glibc.h"

// The start of the loader's record of a module, as it has been since there were namespaces.
struct module {
    struct link_map public;
    const struct module *real; // Another one if this is a namespace's stand-in for the loader.
    long namespace;
};

struct namespace
{
    const struct module *first;
    unsigned count;
};

// Consecutive fields further on in a module's record.
struct headers {
    const ElfW(Phdr) * table;
    uintptr_t entry_point;
    ElfW(Half) count;
};
struct tls {
    size_t image_bytes, bytes, alignment, first_byte, offset, id;
};

enum { MOST_NAMESPACES = 16, LARGEST_MODULE_RECORD = 2048 };
// With a margin: they have been up to 160 bytes long.
enum { LARGEST_NAMESPACE_RECORD = 176 };

extern const tam_word loader_state[] TAM_GLIBC_SYMBOL("_rtld_global");
extern ElfW(Dyn) own_dynamic_section[] __asm__("_DYNAMIC") __attribute__((weak)) TAM_HIDDEN;

static size_t headers_offset;
static size_t tls_offset;

// Finds the first module of each namespace, and returns how many there are.
static size_t find_namespaces(const struct module *firsts[MOST_NAMESPACES])
{
    size_t count = 0;
    size_t words =
        tam_readable_bytes(loader_state, (size_t)MOST_NAMESPACES * LARGEST_NAMESPACE_RECORD) /
        sizeof *loader_state;
    long next_namespace = 0;
    for (size_t i = 0; i + 1 < words && next_namespace < MOST_NAMESPACES; i++) {
        const struct namespace *record = (const void *)&loader_state[i];
        struct module first;
        if (record->first && record->count - 1 < 1 << 20 &&
            tam_peek(&first, record->first, sizeof first) && first.real == record->first &&
            !first.public.l_prev && first.namespace >= next_namespace &&
            first.namespace < MOST_NAMESPACES) {
            firsts[count++] = record->first;
            next_namespace = first.namespace + 1;
        }
    }
    return count;
}

static const struct module *next_after(const struct module *module)
{
    return (const struct module *)module->public.l_next;
}

static const struct module *own_module_in(const struct module *module)
{
    while (module && module->public.l_ld != own_dynamic_section)
        module = next_after(module);
    return module;
}

static int locate_fields(struct dl_phdr_info *listed, size_t size, void *own_module)
{
    (void)size;
    const struct module *own = own_module;
    if (listed->dlpi_addr != own->public.l_addr)
        return 0;
    const ElfW(Phdr) *tls_header = NULL;
    for (size_t i = 0; i < listed->dlpi_phnum; i++)
        if (listed->dlpi_phdr[i].p_type == PT_TLS)
            tls_header = &listed->dlpi_phdr[i];

    size_t bytes = tam_readable_bytes(own, LARGEST_MODULE_RECORD);
    for (size_t at = sizeof *own; tls_header && at + sizeof(struct tls) <= bytes;
         at += sizeof(tam_word)) {
        const struct headers *headers = (const void *)((const char *)own + at);
        const struct tls *tls = (const void *)headers;
        if (!headers_offset && headers->table == listed->dlpi_phdr &&
            headers->count == listed->dlpi_phnum)
            headers_offset = at;
        if (!tls_offset && tls->image_bytes == tls_header->p_filesz &&
            tls->bytes == tls_header->p_memsz && tls->id == listed->dlpi_tls_modid)
            tls_offset = at;
    }
    return 1;
}

static bool add_all(const struct module *module, bool (*add)(const struct dl_phdr_info *module))
{
    for (; module; module = next_after(module)) {
        const struct headers *headers = (const void *)((const char *)module + headers_offset);
        const struct tls *tls = (const void *)((const char *)module + tls_offset);
        if (module->real == module && !add(&(struct dl_phdr_info){
                                          .dlpi_addr = module->public.l_addr,
                                          .dlpi_name = module->public.l_name,
                                          .dlpi_phdr = headers->table,
                                          .dlpi_phnum = headers->count,
                                          .dlpi_tls_modid = tls->id,
                                      }))
            return false;
    }
    return true;
}

bool tam_list_other_namespaces(const struct dl_phdr_info *first, size_t listed,
                               bool (*add)(const struct dl_phdr_info *module))
{
    // The counters cover all namespaces. A static program has only one.
    if (first->dlpi_adds - first->dlpi_subs == listed)
        return true;
    const struct module *firsts[MOST_NAMESPACES];
    size_t count = loader_state ? find_namespaces(firsts) : 0;
    const struct module *own = NULL;
    size_t own_index = 0;
    while (own_index < count && !(own = own_module_in(firsts[own_index])))
        own_index++;
    if (own && !(headers_offset && tls_offset))
        dl_iterate_phdr(locate_fields, (void *)own);
    if (!own || !headers_offset || !tls_offset)
        return false;
    for (size_t i = 0; i < count; i++)
        if (i != own_index && !add_all(firsts[i], add))
            return false;
    return true;
}
