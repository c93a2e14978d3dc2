#include "roots/modules/windows/image.h"

#include <string.h>

const char *tam_image_at(const void *address)
{
    MEMORY_BASIC_INFORMATION region;
    bool is_image = VirtualQuery(address, &region, sizeof region) && region.State != MEM_FREE &&
                    region.Type == MEM_IMAGE && tam_image_headers(region.AllocationBase);
    return is_image ? region.AllocationBase : NULL;
}

const IMAGE_NT_HEADERS *tam_image_headers(const char *base)
{
    const IMAGE_DOS_HEADER *stub = (const void *)base;
    if (stub->e_magic != IMAGE_DOS_SIGNATURE)
        return NULL;
    const IMAGE_NT_HEADERS *headers = (const void *)(base + stub->e_lfanew);
    return headers->OptionalHeader.Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC ? headers : NULL;
}

const IMAGE_SECTION_HEADER *tam_image_section_at(const IMAGE_NT_HEADERS *headers, size_t offset)
{
    const IMAGE_SECTION_HEADER *sections = IMAGE_FIRST_SECTION(headers);
    for (size_t i = 0; i < headers->FileHeader.NumberOfSections; i++)
        if (offset - sections[i].VirtualAddress < sections[i].Misc.VirtualSize)
            return &sections[i];
    return NULL;
}

const void *tam_image_directory(const char *base, size_t which)
{
    const IMAGE_OPTIONAL_HEADER *header = &tam_image_headers(base)->OptionalHeader;
    return which < header->NumberOfRvaAndSizes && header->DataDirectory[which].VirtualAddress
               ? base + header->DataDirectory[which].VirtualAddress
               : NULL;
}

bool tam_image_exports(const char *base, const void *address)
{
    const IMAGE_EXPORT_DIRECTORY *exports = tam_image_directory(base, IMAGE_DIRECTORY_ENTRY_EXPORT);
    for (size_t i = 0; exports && i < exports->NumberOfFunctions; i++)
        if (base + ((const DWORD *)(base + exports->AddressOfFunctions))[i] == address)
            return true;
    return false;
}

void *tam_image_import(const char *base, const char *name)
{
    for (const IMAGE_IMPORT_DESCRIPTOR *from =
             tam_image_directory(base, IMAGE_DIRECTORY_ENTRY_IMPORT);
         from && from->Name; from++) {
        const ULONGLONG *names = (const void *)(base + from->OriginalFirstThunk);
        for (size_t i = 0; from->OriginalFirstThunk && names[i]; i++)
            if (!IMAGE_SNAP_BY_ORDINAL64(names[i]) &&
                strcmp(base + names[i] + offsetof(IMAGE_IMPORT_BY_NAME, Name), name) == 0)
                return ((void *const *)(base + from->FirstThunk))[i];
    }
    return NULL;
}
