#include "roots/modules/windows/modules.h"

#include "gc/os/vector.h"
#include "roots/modules/foreign_controls.h"
#include "roots/modules/windows/image.h"
#include "roots/windows/survey.h"

#include <string.h>

struct tls_module {
    const char *name;
    size_t index;
    size_t bytes;
};

static TAM_VECTOR(struct tls_module) tls_modules;

void tam_modules_init(void)
{
    enum { PLENTY = 1024 };
    (void)(tam_segments_reserve(PLENTY) && tam_vector_reserve(&tls_modules, PLENTY));
}

// A DLL's own name for itself. The program's is empty.
static const char *name_of(const char *base)
{
    const IMAGE_EXPORT_DIRECTORY *exports = tam_image_directory(base, IMAGE_DIRECTORY_ENTRY_EXPORT);
    if (!(tam_image_headers(base)->FileHeader.Characteristics & IMAGE_FILE_DLL))
        return "";
    return tam_survey_covers(exports, sizeof *exports) && tam_survey_covers(base + exports->Name, 1)
               ? base + exports->Name
               : "a DLL";
}

// What the section's header says counts, since the program may protect a page that holds pointers.
static bool add_section(const char *name, const char *base, const IMAGE_SECTION_HEADER *section)
{
    if (!(section->Characteristics & IMAGE_SCN_MEM_WRITE))
        return true;
    // Every control object has a size, and so is initialised data.
    bool may_have_controls = memcmp(section->Name, ".data", strlen(".data")) == 0;
    const char *begin = base + section->VirtualAddress;
    const char *end = begin + section->Misc.VirtualSize;
    for (const char *part_end; (part_end = tam_survey_next_readable(&begin, end)); begin = part_end)
        if (!tam_segment_add(name, (uintptr_t)begin, (uintptr_t)part_end, may_have_controls))
            return false;
    return true;
}

// Until the loader has relocated the module and given it an index, this leads to nothing, or to
// another module's block.
static bool add_tls(const char *name, const char *base)
{
    const IMAGE_TLS_DIRECTORY *tls = tam_image_directory(base, IMAGE_DIRECTORY_ENTRY_TLS);
    if (!tam_survey_covers(tls, sizeof *tls) ||
        !tam_survey_covers((const void *)tls->AddressOfIndex, sizeof(DWORD)))
        return true;
    size_t bytes = tam_saturating_sub(tls->EndAddressOfRawData, tls->StartAddressOfRawData);
    return tam_vector_push(&tls_modules,
                           (struct tls_module){name, *(const DWORD *)tls->AddressOfIndex,
                                               bytes + tls->SizeOfZeroFill});
}

static bool add_module(const char *base)
{
    const IMAGE_NT_HEADERS *headers = tam_image_headers(base);
    if (!headers)
        return true;
    const char *name = name_of(base);
    for (size_t i = 0; i < headers->FileHeader.NumberOfSections; i++)
        if (!add_section(name, base, IMAGE_FIRST_SECTION(headers) + i))
            return false;
    return add_tls(name, base);
}

bool tam_modules_list(void)
{
    tam_segments_clear();
    tls_modules.count = 0;
    for (size_t i = 0; i < tam_survey.regions.count; i++)
        if (tam_survey.regions.items[i].use == TAM_REGION_MODULE_START &&
            !add_module(tam_survey.regions.items[i].begin))
            return false;
    tam_segments_index();
    return true;
}

void tam_modules_report_tls(const struct tam_visit *visit, const struct tam_thread *thread)
{
    struct tam_visit in_module = *visit;
    char **blocks = thread->block->module_tls;
    for (size_t i = 0; blocks && i < tls_modules.count; i++) {
        const struct tls_module *module = &tls_modules.items[i];
        in_module.module = module->name;
        if (tam_survey_covers(&blocks[module->index], sizeof *blocks) && blocks[module->index])
            tam_report_surveyed(&in_module, TAM_ROOT_TLS, blocks[module->index],
                                blocks[module->index] + module->bytes);
    }
}

// Nothing counts unloads without the loader's lock, and looking at each variable is cheap here.
bool tam_modules_may_have_gone(void)
{
    return true;
}

bool tam_roots_is_module_data(const void *address)
{
    TAM_KEEP_LAST_ERROR();
    const char *base = tam_image_at(address);
    const IMAGE_SECTION_HEADER *section =
        base ? tam_image_section_at(tam_image_headers(base), (size_t)((const char *)address - base))
             : NULL;
    return section && (section->Characteristics & IMAGE_SCN_MEM_WRITE);
}

bool tam_foreign_uses_glibc_malloc(void)
{
    return false;
}

bool tam_foreign_has_unthreaded_runtime(void)
{
    return false;
}
