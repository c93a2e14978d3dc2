#include "gc/inspect/guards.h"

#include "gc/os/message.h"
#include "roots/stacks/peek.h"

#include <stdio.h>
#include <string.h>

// Neither looks like a pointer.
#define SEAL UINT64_C(0xdeb6c0de5ea1ed00)
enum { FILLER = 0xfd };

static_assert(TAM_GUARD_HEADER % TAM_GRANULE == 0, "contents are aligned as any object is");

bool tam_guards_in_use;

static struct tam_guard_header *header_of(struct tam_object object)
{
    return (struct tam_guard_header *)object.begin;
}

static tam_word *last_word(struct tam_object object)
{
    return (tam_word *)(object.begin + object.bytes) - 1;
}

static uintptr_t seal_for(struct tam_object object)
{
    return SEAL ^ (uintptr_t)object.begin;
}

TAM_INLINE uint32_t checksum_of(const struct tam_guard_header *header)
{
    uint64_t state = (uintptr_t)header->file;
    state ^= header->bytes * UINT64_C(0x9e3779b97f4a7c15) ^ (uint64_t)header->line << 32;
    return (uint32_t)(state * UINT64_C(0xbf58476d1ce4e5b9) >> 32);
}

void tam_guards_write(void *begin, size_t bytes, const char *file, int line)
{
    struct tam_object object = tam_object_starting_at(begin);
    struct tam_guard_header *header = header_of(object);
    struct tam_guard_header fields = {file, bytes, line, 0, seal_for(object)};
    fields.checksum = checksum_of(&fields);
    *header = fields;
    char *filler = object.begin + TAM_GUARD_HEADER + bytes;
    memset(filler, FILLER, (size_t)((char *)last_word(object) - filler));
    *last_word(object) = seal_for(object);
    tam_guards_in_use = true;
}

void tam_guards_erase(struct tam_object object)
{
    header_of(object)->seal = *last_word(object) = 0;
}

bool tam_guards_present(struct tam_object object)
{
    return tam_guards_in_use && object.bytes >= TAM_GUARD_OVERHEAD &&
           (header_of(object)->seal == seal_for(object) || *last_word(object) == seal_for(object));
}

static bool is_header_legible(struct tam_object object)
{
    const struct tam_guard_header *header = header_of(object);
    return header->checksum == checksum_of(header) &&
           header->bytes <= object.bytes - TAM_GUARD_OVERHEAD;
}

static bool is_front_intact(struct tam_object object)
{
    return header_of(object)->seal == seal_for(object) && is_header_legible(object);
}

bool tam_guards_intact(struct tam_object object)
{
    if (!is_front_intact(object))
        return false;
    const char *filler = object.begin + TAM_GUARD_HEADER + header_of(object)->bytes;
    // Backwards, a vector at a time, since nearly all have less. The header lies before it.
    for (const char *end = (char *)last_word(object); end > filler; end -= sizeof(tam_bytes16)) {
        tam_bytes16 bytes = *(const tam_bytes16 *)(end - sizeof bytes);
        size_t others = tam_saturating_sub(sizeof bytes, (size_t)(end - filler));
        if (tam_bytes16_nonzero(bytes ^ FILLER) >> others)
            return false;
    }
    return *last_word(object) == seal_for(object);
}

void tam_guards_check(struct tam_object object)
{
    if (tam_guards_intact(object))
        return;
    tam_guards_describe(is_front_intact(object) ? "overwrite past the end of"
                                                : "overwrite before the start of",
                        object);
    struct tam_guard_header known = {.bytes = object.bytes - TAM_GUARD_OVERHEAD};
    if (is_header_legible(object))
        known = *header_of(object);
    tam_guards_write(object.begin, known.bytes, known.file, known.line);
}

static void name_type(struct tam_object object, void *contents, char name[GC_TYPE_DESCR_LEN + 1])
{
    static const char *const built_in[TAM_BUILT_IN_KINDS] = {
        [TAM_KIND_LEAF] = "pointer-free",
        [TAM_KIND_SCANNED] = "scanned",
        [TAM_KIND_UNCOLLECTABLE_SCANNED] = "uncollectable",
        [TAM_KIND_UNCOLLECTABLE_LEAF] = "pointer-free, uncollectable",
        [TAM_KIND_TYPED] = "typed",
    };
    unsigned kind = object.page->kind;
    if (tam_kinds[kind].describe)
        tam_kinds[kind].describe(contents, name);
    else if (kind < TAM_BUILT_IN_KINDS)
        (void)snprintf(name, GC_TYPE_DESCR_LEN, "%s", built_in[kind]);
    else
        (void)snprintf(name, GC_TYPE_DESCR_LEN, "kind %u", kind);
}

void tam_guards_describe(const char *event, struct tam_object object)
{
    bool guarded = tam_guards_present(object);
    void *contents = object.begin + (guarded ? TAM_GUARD_HEADER : 0);
    char type[GC_TYPE_DESCR_LEN + 1] = "";
    name_type(object, contents, type);

    const struct tam_guard_header *header = header_of(object);
    if (!guarded || !is_header_legible(object))
        tam_complain("%s %p (at most %zu bytes, %s)", event, contents, object.bytes, type);
    else if (tam_is_readable(header->file)) // It may have gone with its module.
        tam_complain("%s %p (%.512s:%d, %zu bytes, %s)", event, contents, header->file,
                     header->line, header->bytes, type);
    else
        tam_complain("%s %p (%zu bytes, %s)", event, contents, header->bytes, type);
}
