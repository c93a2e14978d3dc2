// A frame's top 16 bits are its module's number, and the rest an offset there. With the number 0
// the rest is an address; with NAMED, that of a record that is never freed.
#include "gc/inspect/linux/frames.h"

#include "gc/heap/pool.h"
#include "gc/inspect/names.h"
#include "gc/os/table.h"

#include <stdio.h>
#include <string.h>

enum { OFFSET_BITS = 48, NAMED = TAM_MOST_MODULES + 1 };
#define OFFSET_MASK ((UINT64_C(1) << OFFSET_BITS) - 1)

struct named_frame {
    int line;
    char names[]; // The function's, and then the file's.
};

// The key is a digest of the frame.
struct listed_frame {
    struct tam_entry entry;
    tam_frame frame;
};

static struct tam_table named_frames = {.entry_bytes = sizeof(struct listed_frame)};

tam_frame tam_frame_in(const struct tam_module *module, uintptr_t address)
{
    return module ? (uint64_t)module->number << OFFSET_BITS | (address - module->base)
                  : tam_max(address & OFFSET_MASK, 1);
}

tam_frame tam_frame_named(const char *function, const char *file, int line)
{
    uint64_t digest = tam_digest_name(tam_digest_name((uint64_t)line << 32, function), file) | 1;
    TAM_LOCK_SCOPE();
    struct listed_frame *listed = tam_table_find(&named_frames, digest);
    if (listed)
        return listed->frame;
    size_t function_length = strnlen(function, TAM_NAME_BYTES - 1);
    size_t file_length = strnlen(file, TAM_MODULE_PATH_BYTES - 1);
    struct named_frame *named = tam_pool_alloc(
        TAM_POOL_UNSCANNED, sizeof *named + function_length + file_length + 2, TAM_POOL_ALIGNMENT);
    if (!named)
        return 0;
    named->line = line;
    memcpy(named->names, function, function_length);
    memcpy(named->names + function_length + 1, file, file_length);
    tam_frame frame = (uint64_t)NAMED << OFFSET_BITS | (uintptr_t)named;
    listed = tam_table_add(&named_frames, digest);
    if (listed)
        listed->frame = frame;
    return frame;
}

struct tam_frame_meaning tam_frame_look_up(tam_frame frame)
{
    size_t number = frame >> OFFSET_BITS;
    struct tam_frame_meaning meaning = {.offset = frame & OFFSET_MASK};
    if (number == NAMED) {
        const struct named_frame *named = (const void *)meaning.offset;
        return (struct tam_frame_meaning){.function = named->names,
                                          .file = named->names + strlen(named->names) + 1,
                                          .line = named->line};
    }
    if (number) {
        struct tam_module *module = tam_known_module(number);
        const Elf64_Sym *symbol = tam_symbols_find(&module->symbols, meaning.offset);
        meaning.function = symbol ? module->symbols.names + symbol->st_name : NULL;
        meaning.module = module;
    }
    return meaning;
}

static void print_frame(struct tam_buffer *text, tam_frame frame)
{
    static char name[4096];
    struct tam_frame_meaning meaning = tam_frame_look_up(frame);
    (void)snprintf(name, sizeof name, "%s", meaning.function ? meaning.function : "?");
    if (!meaning.file)
        tam_demangle(name, sizeof name);
    tam_buffer_add_text(text, name);
    if (meaning.file && !meaning.file[0])
        return;
    tam_buffer_print(text, "  (");
    tam_buffer_add_text(text, meaning.file     ? meaning.file
                              : meaning.module ? meaning.module->path
                                               : "");
    if (!meaning.file)
        tam_buffer_print(text, "%s%#zx", meaning.module ? "+" : "", meaning.offset);
    else if (meaning.line)
        tam_buffer_print(text, ":%d", meaning.line);
    tam_buffer_print(text, ")");
}

void tam_frames_print(struct tam_buffer *text, const char *indent, const tam_frame *frames,
                      size_t depth)
{
    for (size_t i = 0, repeats; i < depth; i += repeats) {
        for (repeats = 1; i + repeats < depth && frames[i + repeats] == frames[i];)
            repeats++;
        tam_buffer_add_text(text, indent);
        print_frame(text, frames[i]);
        if (repeats > 1)
            tam_buffer_print(text, ", %zu times", repeats);
        tam_buffer_print(text, "\n");
    }
}
