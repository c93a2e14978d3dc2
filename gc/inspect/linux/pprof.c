// The field numbers are those of pprof's profile.proto. A message's fields may come in any order.
#include "gc/inspect/linux/pprof.h"

#include "gc/cycle/events.h"
#include "gc/inspect/linux/symbols.h"
#include "gc/os/memory.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_TYPE = 1,
    SAMPLE = 2,
    MAPPING = 3,
    LOCATION = 4,
    FUNCTION = 5,
    STRING = 6,
    DROP_FRAMES = 7,
    PERIOD_TYPE = 11,
    PERIOD = 12,
    DEFAULT_SAMPLE_TYPE = 14,
};

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2, WIRE_BITS = 3 };

// In a static link only their names tell the collector's frames from the program's.
static const char allocators[] = "GC_\\w*(alloc|memalign|dup)\\w*|tamis_(resize|append|malloc\\w*)|"
                                 "tam_(try_)?(re)?allocate\\w*|tam_(resize|sampler|profile)\\w*|"
                                 "(re)?allocate_slowly|allocate_large|stock_shelf";

static size_t varint_bytes(uint64_t value)
{
    return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

static void add_varint(struct tam_buffer *buffer, uint64_t value)
{
    uint8_t bytes[10];
    size_t count = varint_bytes(value);
    for (size_t i = 0; i < count; i++, value >>= 7)
        bytes[i] = (value & 0x7f) | (i + 1 < count ? 0x80 : 0);
    tam_buffer_add(buffer, bytes, count);
}

static void add_number(struct tam_buffer *buffer, unsigned field, uint64_t value)
{
    add_varint(buffer, field << WIRE_BITS | WIRE_NUMBER);
    add_varint(buffer, value);
}

static void start_bytes(struct tam_buffer *buffer, unsigned field, size_t count)
{
    add_varint(buffer, field << WIRE_BITS | WIRE_BYTES);
    add_varint(buffer, count);
}

// As numbers of a field below 16, whose tag takes one byte.
static size_t encoded_bytes(const uint64_t *values, size_t count)
{
    size_t bytes = count;
    for (size_t i = 0; i < count; i++)
        bytes += varint_bytes(values[i]);
    return bytes;
}

// Adds a message whose fields, from number 1 on, are these numbers.
#define ADD_RECORD(buffer, field, ...)                                                             \
    add_record(buffer, field, (const uint64_t[]){__VA_ARGS__},                                     \
               sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

static void add_record(struct tam_buffer *buffer, unsigned field, const uint64_t *values,
                       size_t count)
{
    start_bytes(buffer, field, encoded_bytes(values, count));
    for (unsigned i = 0; i < count; i++)
        add_number(buffer, i + 1, values[i]);
}

// Returns its index.
static size_t add_string(struct tam_pprof *pprof, const char *text)
{
    start_bytes(&pprof->buffer, STRING, strlen(text));
    tam_buffer_add(&pprof->buffer, text, strlen(text));
    return pprof->strings++;
}

static void add_types(struct tam_pprof *pprof)
{
    static const char *const types[TAM_MEASURES][2] = {
        [TAM_ALLOCATED] = {"alloc_objects", "alloc_space"},
        [TAM_LIVE] = {"inuse_objects", "inuse_space"},
        [TAM_PEAK] = {"peak_objects", "peak_space"},
    };
    struct tam_buffer *buffer = &pprof->buffer;
    add_string(pprof, "");
    size_t units[2] = {add_string(pprof, "count")};
    units[1] = add_string(pprof, "bytes");
    size_t type = 0;
    for (size_t i = 0; i < TAM_MEASURES * TAM_COUNT(units); i++) {
        type = add_string(pprof, types[i / 2][i % 2]);
        ADD_RECORD(buffer, SAMPLE_TYPE, type, units[i % 2]);
    }
    add_number(buffer, DEFAULT_SAMPLE_TYPE, type);
    type = add_string(pprof, "space");
    ADD_RECORD(buffer, PERIOD_TYPE, type, units[1]);
    add_number(buffer, PERIOD, tam_sample_period);
}

static void add_sample(struct tam_buffer *buffer, const struct tam_site *site,
                       const uint64_t *frames)
{
    enum { LOCATIONS = 1, VALUES = 2 };
    uint64_t values[2 * TAM_MEASURES];
    for (size_t i = 0; i < TAM_MEASURES; i++) {
        values[2 * i] = (uint64_t)(2 * site->estimates[i].objects + 1) / 2;
        values[2 * i + 1] = (uint64_t)site->estimates[i].bytes;
    }
    start_bytes(buffer, SAMPLE,
                encoded_bytes(frames, site->entry.tag) + encoded_bytes(values, TAM_COUNT(values)));
    for (size_t i = 0; i < site->entry.tag; i++)
        add_number(buffer, LOCATIONS, frames[i]);
    for (size_t i = 0; i < TAM_COUNT(values); i++)
        add_number(buffer, VALUES, values[i]);
}

void tam_pprof_begin(struct tam_pprof *pprof, const struct tam_profile *profile)
{
    add_types(pprof);
    if (!profile->own_bytes)
        add_number(&pprof->buffer, DROP_FRAMES, add_string(pprof, allocators));
    TAM_FOR_EACH_ENTRY (struct tam_site, site, &profile->sites, false)
        add_sample(&pprof->buffer, site, profile->frames.items + site->first_frame);
    struct tam_table seen = {.entry_bytes = sizeof(struct tam_entry)};
    for (size_t i = 0; i < profile->frames.count; i++) {
        uintptr_t address = profile->frames.items[i];
        if (!tam_table_find(&seen, address))
            pprof->buffer.failed |=
                !tam_table_add(&seen, address) ||
                !tam_vector_push(&pprof->locations, (struct tam_location){.address = address});
    }
    tam_vector_free(&seen.storage);
    tam_vector_free(&seen.buckets);
}

static int compare_locations(const void *a, const void *b)
{
    uintptr_t first = ((const struct tam_location *)a)->address;
    uintptr_t second = ((const struct tam_location *)b)->address;
    return (first > second) - (first < second);
}

// The index of the first location at or after an address.
static size_t location_from(const struct tam_pprof *pprof, uintptr_t address)
{
    size_t low = 0;
    for (size_t high = pprof->locations.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (pprof->locations.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct module {
    struct tam_pprof *pprof;
    uintptr_t base;
};

static void add_function(const Elf64_Sym *symbol, const char *name, void *context)
{
    const struct module *module = context;
    struct tam_pprof *pprof = module->pprof;
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
        return;
    size_t first = location_from(pprof, module->base + symbol->st_value);
    size_t end = location_from(pprof, module->base + symbol->st_value + symbol->st_size);
    if (first >= end || pprof->locations.items[first].function)
        return;
    size_t text = add_string(pprof, name);
    pprof->functions++;
    ADD_RECORD(&pprof->buffer, FUNCTION, pprof->functions, text, text);
    while (first < end)
        pprof->locations.items[first++].function = pprof->functions;
}

static int add_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct tam_pprof *pprof = context;
    char path[TAM_MODULE_PATH_BYTES];
    tam_module_path(path, module->dlpi_name);
    size_t name = add_string(pprof, path);
    bool used = false;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr *header = &module->dlpi_phdr[i];
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_X))
            continue;
        uintptr_t begin = module->dlpi_addr + header->p_vaddr;
        uintptr_t end = tam_align_up(begin + header->p_memsz, tam_os_page_size());
        size_t slack = begin % tam_os_page_size();
        pprof->mappings++;
        ADD_RECORD(&pprof->buffer, MAPPING, pprof->mappings, begin - slack, end,
                   header->p_offset - slack, name);
        for (size_t at = location_from(pprof, begin), stop = location_from(pprof, end); at < stop;
             at++) {
            pprof->locations.items[at].mapping = pprof->mappings;
            used = true;
        }
    }
    if (used)
        tam_symbols_visit(path, add_function, &(struct module){pprof, module->dlpi_addr});
    return 0;
}

// Its address serves as its number.
static void add_location(struct tam_buffer *buffer, struct tam_location location)
{
    enum { LINE = 4, LINE_HEADER_BYTES = 2 };
    const uint64_t fields[] = {location.address, location.mapping, location.address};
    size_t line_bytes = LINE_HEADER_BYTES + encoded_bytes(&location.function, 1);
    start_bytes(buffer, LOCATION,
                encoded_bytes(fields, TAM_COUNT(fields)) + (location.function ? line_bytes : 0));
    for (unsigned i = 0; i < TAM_COUNT(fields); i++)
        add_number(buffer, i + 1, fields[i]);
    if (location.function)
        ADD_RECORD(buffer, LINE, location.function);
}

void tam_pprof_end(struct tam_pprof *pprof)
{
    if (pprof->locations.count)
        qsort(pprof->locations.items, pprof->locations.count, sizeof(struct tam_location),
              compare_locations);
    dl_iterate_phdr(add_module, pprof);
    for (size_t i = 0; i < pprof->locations.count; i++)
        add_location(&pprof->buffer, pprof->locations.items[i]);
    tam_vector_free(&pprof->locations);
}
