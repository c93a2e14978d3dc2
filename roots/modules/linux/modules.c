#include "roots/modules/linux/modules.h"

#include "gc/os/memory.h"
#include "roots/modules/linux/foreign_runtimes.h"
#include "roots/modules/linux/namespaces.h"
#include "roots/stacks/peek.h"
#include "roots/threads/linux/context.h"
#include "roots/threads/linux/libc.h"

#include <sys/auxv.h>

struct listing {
    struct dl_phdr_info first;
    size_t count;
    bool failed;
};

tam_tls_module_vector tam_tls_modules;
struct tam_code_range tam_loader_code;

static unsigned long long loads;
static unsigned long long unloads;
static size_t module_count;
static bool cached;
// After a fork that cut a dlclose short, a listed module may be unmapped.
static bool loader_interrupted;

// An address in the data of Tamis's shared library, from gc/exports.ld. NULL in a static link.
extern const char tam_shared_library_data[] __attribute__((weak));

// That library has no emulated variable, but its counters can look like the control object of one.
static bool add_segment(const struct dl_phdr_info *module, uintptr_t begin, uintptr_t end)
{
    uintptr_t own = (uintptr_t)tam_shared_library_data - module->dlpi_addr;
    bool is_own = tam_shared_library_data && own >= begin && own < end;
    return tam_segment_add(module->dlpi_name, module->dlpi_addr + begin, module->dlpi_addr + end,
                           !is_own);
}

// Leaves out what is read-only after relocation, and so never holds a pointer to the heap.
static bool add_writable(const struct dl_phdr_info *module, uintptr_t begin, uintptr_t end)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[i];
        if (header->p_type != PT_GNU_RELRO)
            continue;
        // The loader protects only whole pages.
        uintptr_t fixed_end = tam_align_down(header->p_vaddr + header->p_memsz, tam_os_page_size());
        if (header->p_vaddr < fixed_end)
            return add_segment(module, begin, tam_min(end, header->p_vaddr)) &&
                   add_segment(module, tam_max(begin, fixed_end), end);
    }
    return add_segment(module, begin, end);
}

static bool add_tls(const struct dl_phdr_info *module, size_t bytes)
{
    ptrdiff_t offset =
        module->dlpi_tls_data ? (char *)module->dlpi_tls_data - tam_thread_pointer() : 0;
    return tam_vector_push(&tam_tls_modules, (struct tam_tls_module){.name = module->dlpi_name,
                                                                     .id = module->dlpi_tls_modid,
                                                                     .bytes = bytes,
                                                                     .offset = offset});
}

static bool add_module(const struct dl_phdr_info *module)
{
    if (loader_interrupted && !tam_is_readable(module->dlpi_phdr))
        return true;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[i];
        if (header->p_type == PT_LOAD && (header->p_flags & PF_W) &&
            !add_writable(module, header->p_vaddr, header->p_vaddr + header->p_memsz))
            return false;
        if (header->p_type == PT_TLS && module->dlpi_tls_modid && !add_tls(module, header->p_memsz))
            return false;
        if (header->p_type == PT_LOAD && (header->p_flags & PF_X) &&
            module->dlpi_addr == getauxval(AT_BASE))
            tam_loader_code =
                (struct tam_code_range){module->dlpi_addr + header->p_vaddr, header->p_memsz};
    }
    tam_foreign_note_module(module);
    return true;
}

static int list_module(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct listing *listing = data;
    if (listing->count++ == 0)
        listing->first = *module;
    listing->failed = !add_module(module);
    return listing->failed;
}

// musl takes its lock only after the first callback.
static int compare_counters(struct dl_phdr_info *module, size_t size, void *unchanged)
{
    (void)size;
    *(bool *)unchanged = module->dlpi_adds == loads && module->dlpi_subs == unloads;
    return 1;
}

bool tam_modules_unchanged(void)
{
    bool unchanged = false;
    dl_iterate_phdr(compare_counters, &unchanged);
    return unchanged || tam_loader_has_only(module_count);
}

void tam_modules_init(void)
{
    enum { PLENTY = 1024 };
    (void)(tam_segments_reserve(PLENTY) && tam_vector_reserve(&tam_tls_modules, PLENTY));
}

bool tam_modules_refresh(void)
{
    if (cached && tam_modules_unchanged())
        return true;
    cached = false;
    tam_segments_clear();
    tam_tls_modules.count = 0;
    tam_foreign_begin_listing();
    struct listing listing = {0};
    dl_iterate_phdr(list_module, &listing);
    if (listing.failed)
        return false;
    module_count = listing.count;
    loads = listing.first.dlpi_adds;
    unloads = listing.first.dlpi_subs;
    if (!tam_list_other_namespaces(&listing.first, listing.count, add_module))
        return false;
    tam_segments_index();
    cached = true;
    return true;
}

static int read_unloads(struct dl_phdr_info *module, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = module->dlpi_subs;
    return 1;
}

bool tam_modules_may_have_gone(void)
{
    static uint64_t unloads_seen;
    uint64_t before = unloads_seen;
    dl_iterate_phdr(read_unloads, &unloads_seen);
    return unloads_seen != before;
}

void tam_modules_invalidate(void)
{
    cached = false;
    loader_interrupted = true;
}

static int has_address(struct dl_phdr_info *module, size_t size, void *address)
{
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[i];
        if (header->p_type == PT_LOAD && (header->p_flags & PF_W) &&
            (uintptr_t)address - module->dlpi_addr - header->p_vaddr < header->p_memsz)
            return true;
    }
    return false;
}

bool tam_roots_is_module_data(const void *address)
{
    return dl_iterate_phdr(has_address, (void *)address);
}
