// The field numbers are those of pprof's profile.proto. A message's fields may come in any order.
#include "gc/inspect/linux/pprof.h"

#include "gc/inspect/names.h"
#include "gc/os/memory.h"

#include <stdio.h>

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

// Returns its index. pprof prints names as they are, so they are made plain text here.
static size_t add_string(struct tam_pprof *pprof, const char *text)
{
    struct tam_buffer *plain = &pprof->scratch;
    plain->bytes.count = 0;
    tam_buffer_add_text(plain, text);
    start_bytes(&pprof->buffer, STRING, plain->bytes.count);
    tam_buffer_add(&pprof->buffer, plain->bytes.items, plain->bytes.count);
    return pprof->strings++;
}

void tam_pprof_begin(struct tam_pprof *pprof, const char *const *measures, size_t count,
                     size_t period, const char *dropped)
{
    *pprof = (struct tam_pprof){.measures = count,
                                .locations = {.entry_bytes = sizeof(struct tam_entry)}};
    struct tam_buffer *buffer = &pprof->buffer;
    add_string(pprof, "");
    size_t units[2] = {add_string(pprof, "count")};
    units[1] = add_string(pprof, "bytes");
    size_t type = 0;
    for (size_t i = 0; i < 2 * count; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%s_%s", measures[i / 2], i % 2 ? "space" : "objects");
        type = add_string(pprof, name);
        ADD_RECORD(buffer, SAMPLE_TYPE, type, units[i % 2]);
    }
    add_number(buffer, DEFAULT_SAMPLE_TYPE, type);
    type = add_string(pprof, "space");
    ADD_RECORD(buffer, PERIOD_TYPE, type, units[1]);
    add_number(buffer, PERIOD, period);
    if (dropped)
        add_number(buffer, DROP_FRAMES, add_string(pprof, dropped));
}

// Numbers the keys of a table from 1, in their tags.
static uint64_t number_of(struct tam_pprof *pprof, struct tam_table *table, uint64_t key)
{
    struct tam_entry *entry = tam_table_find(table, key);
    if (!entry && (entry = tam_table_add(table, key)))
        entry->tag = (uint32_t)tam_table_count(table);
    pprof->buffer.failed |= !entry;
    return entry ? entry->tag : 0;
}

void tam_pprof_add(struct tam_pprof *pprof, const tam_frame *frames, size_t depth,
                   const uint64_t *values)
{
    enum { LOCATIONS = 1, VALUES = 2 };
    struct tam_buffer *sample = &pprof->scratch;
    sample->bytes.count = 0;
    for (size_t i = 0; i < depth; i++)
        add_number(sample, LOCATIONS, number_of(pprof, &pprof->locations, frames[i]));
    for (size_t i = 0; i < 2 * pprof->measures; i++)
        add_number(sample, VALUES, values[i]);
    start_bytes(&pprof->buffer, SAMPLE, sample->bytes.count);
    tam_buffer_add(&pprof->buffer, sample->bytes.items, sample->bytes.count);
}

static void add_mapping(struct tam_pprof *pprof, const struct tam_module *module)
{
    uintptr_t begin = module->base + module->code.p_vaddr;
    uintptr_t end = tam_align_up(begin + module->code.p_memsz, tam_os_page_size());
    size_t slack = begin % tam_os_page_size();
    size_t name = add_string(pprof, module->path);
    ADD_RECORD(&pprof->buffer, MAPPING, module->number, begin - slack, end,
               module->code.p_offset - slack, name);
}

// Returns its number.
static uint64_t add_function(struct tam_pprof *pprof, struct tam_table *functions,
                             struct tam_frame_meaning meaning)
{
    const char *file = meaning.file ? meaning.file : "";
    size_t known = tam_table_count(functions);
    uint64_t number = number_of(pprof, functions,
                                tam_digest_name(tam_digest_name(0, meaning.function), file) | 1);
    if (number > known) {
        size_t name = add_string(pprof, meaning.function);
        size_t source = *file ? add_string(pprof, file) : 0;
        // Given a system name too, pprof would demangle a runtime's name and cut off its brackets.
        ADD_RECORD(&pprof->buffer, FUNCTION, number, name, meaning.file ? 0 : name, source);
    }
    return number;
}

static void add_location(struct tam_pprof *pprof, struct tam_table *functions,
                         const struct tam_entry *location)
{
    enum { LINE = 4, LINE_HEADER_BYTES = 2 };
    struct tam_frame_meaning meaning = tam_frame_look_up(location->key);
    const struct tam_module *module = meaning.module;
    const uint64_t fields[] = {location->tag, module ? module->number : 0,
                               (module ? module->base : 0) + meaning.offset};
    const uint64_t line[] = {meaning.function ? add_function(pprof, functions, meaning) : 0,
                             (uint64_t)meaning.line};
    size_t line_bytes = line[0] ? LINE_HEADER_BYTES + encoded_bytes(line, TAM_COUNT(line)) : 0;
    start_bytes(&pprof->buffer, LOCATION, encoded_bytes(fields, TAM_COUNT(fields)) + line_bytes);
    for (unsigned i = 0; i < TAM_COUNT(fields); i++)
        add_number(&pprof->buffer, i + 1, fields[i]);
    if (line[0])
        add_record(&pprof->buffer, LINE, line, TAM_COUNT(line));
}

void tam_pprof_end(struct tam_pprof *pprof)
{
    for (size_t number = 1; number <= tam_known_modules_count(); number++)
        add_mapping(pprof, tam_known_module(number));
    struct tam_table functions = {.entry_bytes = sizeof(struct tam_entry)};
    TAM_FOR_EACH_ENTRY (struct tam_entry, location, &pprof->locations, false)
        add_location(pprof, &functions, location);
    pprof->buffer.failed |= pprof->scratch.failed;
    tam_table_clear(&functions);
    tam_table_clear(&pprof->locations);
    tam_vector_free(&pprof->scratch.bytes);
}
