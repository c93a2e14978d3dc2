#include "roots/modules/linux/modules.h"

#include "gc/os/memory.h"
#include "roots/modules/linux/foreign_controls.h"
#include "roots/modules/linux/namespaces.h"
#include "roots/modules/range_set.h"
#include "roots/modules/ranges.h"
#include "roots/stacks/linux/peek.h"
#include "roots/threads/linux/context.h"
#include "roots/threads/linux/libc.h"

#include <gc.h>
#include <sys/auxv.h>

struct segment {
    struct tam_range range;
    const char *module;
};

struct listing {
    struct dl_phdr_info first;
    size_t count;
    bool failed;
};

int GC_no_dls;

tam_tls_module_vector tam_tls_modules;
struct tam_code_range tam_loader_code;
int (*tam_segment_filter)(const char *module, void *begin, size_t bytes);

static TAM_VECTOR(struct segment) segments;
static struct tam_range_set segment_index; // Its nodes are in the vector.
static unsigned long long loads;
static unsigned long long unloads;
static size_t module_count;
static bool cached;
// After a fork that cut a dlclose short, a listed module may be unmapped.
static bool loader_interrupted;

static bool add_segment(const struct dl_phdr_info *module, uintptr_t begin, uintptr_t end)
{
    struct tam_range range = {.begin = module->dlpi_addr + begin, .end = module->dlpi_addr + end};
    return begin >= end || tam_vector_push(&segments, (struct segment){range, module->dlpi_name});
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
    (void)(tam_vector_reserve(&segments, PLENTY) && tam_vector_reserve(&tam_tls_modules, PLENTY));
}

bool tam_modules_refresh(void)
{
    if (cached && tam_modules_unchanged())
        return true;
    cached = false;
    segments.count = 0;
    segment_index = (struct tam_range_set){0};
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
    // The loader itself can be listed in two namespaces.
    for (size_t i = 0; i < segments.count; i++)
        if (!tam_modules_data_contains((const void *)segments.items[i].range.begin, 1))
            tam_range_link(&segment_index, &segments.items[i].range);
    cached = true;
    return true;
}

void tam_modules_invalidate(void)
{
    cached = false;
    loader_interrupted = true;
}

bool tam_modules_data_contains(const void *begin, size_t bytes)
{
    const struct tam_range *range = tam_range_below(&segment_index, (uintptr_t)begin + 1);
    return range && (uintptr_t)begin < range->end && bytes <= range->end - (uintptr_t)begin;
}

void tam_modules_visit_data(void (*visit)(const char *begin, const char *end, void *context),
                            void *context)
{
    for (const struct tam_range *range = segment_index.first; range; range = range->next)
        visit((const char *)range->begin, (const char *)range->end, context);
}

void tam_modules_report(const struct tam_visit *visit)
{
    if (GC_no_dls)
        return;
    struct tam_visit in_module = *visit;
    for (size_t i = 0; i < segments.count; i++) {
        const struct segment *segment = &segments.items[i];
        char *begin = (char *)segment->range.begin;
        size_t bytes = segment->range.end - segment->range.begin;
        if (tam_segment_filter && !tam_segment_filter(segment->module, begin, bytes))
            continue;
        in_module.module = segment->module;
        tam_report_unless_excluded(&in_module, TAM_ROOT_DATA, begin, begin + bytes);
    }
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
