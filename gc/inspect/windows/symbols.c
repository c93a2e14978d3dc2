// GNU ld leaves a COFF symbol table in a module's file, unless that is stripped. It has no sizes,
// so an address belongs to the nearest symbol below it.
#include "gc/inspect/symbols.h"

#include "roots/modules/windows/image.h"

#include <string.h>

// The file may have been replaced since it was loaded, so nothing in it is trusted.
struct file {
    const char *bytes;
    size_t size;
};

static void copy_name(struct tam_place *place, struct file strings, const IMAGE_SYMBOL *symbol)
{
    size_t offset = tam_min(symbol->N.Name.Long, strings.size);
    const char *name =
        symbol->N.Name.Short ? (const char *)symbol->N.ShortName : strings.bytes + offset;
    size_t most = symbol->N.Name.Short ? sizeof symbol->N.ShortName : strings.size - offset;
    (void)snprintf(place->symbol, sizeof place->symbol, "%.*s",
                   (int)tam_min(most, sizeof place->symbol), name);
}

// Sections have symbols too, and the linker defines others for their ends.
static bool names_variable(const IMAGE_SYMBOL *symbol)
{
    return !symbol->NumberOfAuxSymbols && symbol->N.ShortName[0] != '.' &&
           (symbol->StorageClass == IMAGE_SYM_CLASS_EXTERNAL ||
            symbol->StorageClass == IMAGE_SYM_CLASS_STATIC);
}

static void search_file(struct tam_place *place, struct file file, const IMAGE_NT_HEADERS *headers)
{
    size_t first = headers->FileHeader.PointerToSymbolTable;
    size_t count = headers->FileHeader.NumberOfSymbols;
    size_t end = first + count * sizeof(IMAGE_SYMBOL);
    const IMAGE_SECTION_HEADER *section = tam_image_section_at(headers, place->module_offset);
    if (!section || end > file.size)
        return;
    const IMAGE_SYMBOL *symbols = (const void *)(file.bytes + first);
    size_t offset = place->module_offset - section->VirtualAddress;
    const IMAGE_SYMBOL *nearest = NULL;
    for (size_t i = 0; i < count; i += 1 + symbols[i].NumberOfAuxSymbols)
        if (symbols[i].SectionNumber == section - IMAGE_FIRST_SECTION(headers) + 1 &&
            symbols[i].Value <= offset && names_variable(&symbols[i]) &&
            (!nearest || symbols[i].Value > nearest->Value))
            nearest = &symbols[i];
    if (!nearest)
        return;
    copy_name(place, (struct file){file.bytes + end, file.size - end}, nearest);
    place->symbol_offset = offset - nearest->Value;
}

static void find_symbol(struct tam_place *place, const IMAGE_NT_HEADERS *headers)
{
    HANDLE file = CreateFileA(place->module, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE,
                              NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return;
    HANDLE mapping = CreateFileMappingW(file, NULL, PAGE_READONLY, 0, 0, NULL);
    const char *bytes = mapping ? MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0) : NULL;
    LARGE_INTEGER size;
    if (bytes && GetFileSizeEx(file, &size))
        search_file(place, (struct file){bytes, (size_t)size.QuadPart}, headers);
    if (bytes)
        UnmapViewOfFile(bytes);
    if (mapping)
        CloseHandle(mapping);
    CloseHandle(file);
}

void tam_module_path(char path[TAM_MODULE_PATH_BYTES], const char *loaders_name)
{
    if (*loaders_name || !GetModuleFileNameA(NULL, path, TAM_MODULE_PATH_BYTES))
        (void)snprintf(path, TAM_MODULE_PATH_BYTES, "%s",
                       *loaders_name ? loaders_name : "the program");
}

bool tam_place_of_address(struct tam_place *place, const void *address)
{
    TAM_KEEP_LAST_ERROR();
    HMODULE module;
    if (!GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, address, &module))
        return false;
    *place = (struct tam_place){.module_offset = (uintptr_t)address - (uintptr_t)module};
    GetModuleFileNameA(module, place->module, sizeof place->module);
    find_symbol(place, tam_image_headers((const char *)module));
    FreeLibrary(module);
    return true;
}

void tam_place_in_tls(struct tam_place *place, const char *loaders_name, size_t offset)
{
    TAM_KEEP_LAST_ERROR();
    *place = (struct tam_place){.module_offset = offset};
    tam_module_path(place->module, loaders_name);
    HMODULE module;
    if (!GetModuleHandleExA(0, *loaders_name ? loaders_name : NULL, &module))
        return;
    const IMAGE_TLS_DIRECTORY *tls =
        tam_image_directory((const char *)module, IMAGE_DIRECTORY_ENTRY_TLS);
    if (tls)
        tam_place_of_address(place, (const char *)tls->StartAddressOfRawData + offset);
    FreeLibrary(module);
}
