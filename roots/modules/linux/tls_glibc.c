// glibc keeps a module's TLS either at a fixed offset from the thread pointer (static), or in a
// block from malloc that the thread's table, the DTV, gets at first use. See elf/dl-tls.c.
#include "roots/threads/linux/libc.h"

#include "roots/stacks/peek.h"
#include "roots/threads/linux/context.h"
#include "roots/threads/linux/glibc.h"

// A thread's pointer to its table points at `generation`. Module n has slot n - 1.
struct table_head {
    size_t capacity;
    size_t zero;
    size_t generation;
    size_t unused;
    struct slot {
        char *block;
        void *allocation;
    } first_slot;
};

// The loader's list of modules by number, in chunks.
struct chunk {
    size_t length;
    const struct chunk *next;
    struct entry {
        size_t generation;
        const char *link_map;
    } entries[];
};

#define UNALLOCATED ((char *)-1)

// The frames of the loader and of realloc together are far smaller than NEARBY_WORDS.
enum { SANE_CAPACITY = 1 << 20, NEARBY_WORDS = 256 };

static size_t static_bytes;
static ptrdiff_t first_module_offset;
static const struct chunk *const *module_chunks;

// What tam_tls_prepare found.
static size_t needed_capacity; // Of a table; 0 if all TLS is static.
static size_t static_modules;  // They come first in tam_tls_modules.
static bool placements_known;
static bool stale_slots_known; // Or else a slot may hold an unloaded module's block.

static const char *table_of(const char *thread_pointer)
{
    const tam_word *word = (const tam_word *)thread_pointer + (tam_tls_above_pointer ? 0 : 1);
    return (const char *)__atomic_load_n(word, __ATOMIC_RELAXED) -
           offsetof(struct table_head, generation);
}

static bool is_static_offset(ptrdiff_t offset)
{
    size_t distance = (size_t)(tam_tls_above_pointer ? offset : -offset);
    return distance > 0 && distance <= static_bytes;
}

// A freed table fails this test as soon as malloc has written anything to it.
static bool read_table(const char *table, const struct tam_thread *thread, struct table_head *head)
{
    return tam_peek(head, table, sizeof *head) && head->capacity <= SANE_CAPACITY &&
           head->zero == 0 && head->first_slot.block == thread->pointer + first_module_offset;
}

const char *tam_tls_init(void)
{
    size_t alignment;
    glibc_static_tls_size(&static_bytes, &alignment);

    const struct table_head *head = (const void *)table_of(tam_thread_pointer());
    if (!tam_is_readable(head) || head->capacity > SANE_CAPACITY || head->zero != 0)
        return "the thread pointer does not lead to a table of TLS blocks";
    first_module_offset = head->first_slot.block - tam_thread_pointer();
    if (!is_static_offset(first_module_offset))
        return "the first module's TLS is not next to the thread pointer";

    if (&glibc_loader && &glibc_loader_tls_modules && &glibc_map_tls_offset &&
        &glibc_tls_modules_items && glibc_tls_modules_items.offset == sizeof(struct chunk) &&
        &glibc_tls_module_map && glibc_tls_module_map.offset == offsetof(struct entry, link_map))
        module_chunks = (const void *)(glibc_loader + glibc_loader_tls_modules.offset);
    return NULL;
}

// Asked at each stop, since loading one module can make another's TLS static.
static void ask_loader(struct tam_tls_module *module)
{
    const struct chunk *chunk = *module_chunks;
    size_t index = module->id;
    for (; chunk && index >= chunk->length; chunk = chunk->next)
        index -= chunk->length;
    const char *map = chunk ? chunk->entries[index].link_map : NULL;
    if (!map) {
        // Either its constructors have yet to start or its destructors have finished.
        module->offset = 0;
        module->generation = SIZE_MAX;
        return;
    }
    ptrdiff_t distance = *(const ptrdiff_t *)(map + glibc_map_tls_offset.offset);
    module->offset = tam_tls_above_pointer ? distance : -distance;
    module->generation = chunk->entries[index].generation;
}

// A few slots of a table that may have been freed, or be changing.
struct slot_buffer {
    size_t first;
    size_t count;
    struct slot slots[128];
};

static struct slot read_slot(const char *table, size_t index, struct slot_buffer *buffer)
{
    const struct slot *slots = (const void *)(table + offsetof(struct table_head, first_slot));
    if (!buffer)
        return slots[index];
    if (index - buffer->first >= buffer->count) {
        buffer->first = index;
        size_t wanted = tam_min(TAM_COUNT(buffer->slots), needed_capacity - index);
        buffer->count =
            tam_peek_some(buffer->slots, slots + index, wanted * sizeof *slots) / sizeof *slots;
    }
    return buffer->count ? buffer->slots[index - buffer->first] : (struct slot){0};
}

static bool holds_only_small_numbers(const char *block, size_t bytes)
{
    enum { MOST_BYTES = 64 };
    if (bytes > MOST_BYTES)
        return false;
    uintptr_t bits = 0;
    const tam_word *word = (const tam_word *)tam_align_up((uintptr_t)block, sizeof *word);
    for (; (const char *)(word + 1) <= block + bytes; word++)
        bits |= *word;
    return bits < 64 * TAM_KIB; // Nothing can be mapped there.
}

enum table_trust {
    CANDIDATE, // It only looks like the thread's.
    IN_USE,    // By a thread that may replace it.
    SOUND,     // It stays as it is.
};

// Returns whether it has any block.
static bool report_table(const struct tam_visit *visit, const char *table,
                         const struct table_head *head, enum table_trust trust)
{
    // A thread frees its block only when it exits, or after the module is unloaded.
    tam_reporter *report = trust != CANDIDATE && stale_slots_known ? tam_report : tam_report_copy;
    struct slot_buffer buffer;
    buffer.first = buffer.count = 0;
    bool any = false;
    struct tam_visit in_module = *visit;
    for (size_t i = static_modules; i < tam_tls_modules.count; i++) {
        const struct tam_tls_module *module = &tam_tls_modules.items[i];
        // In an older table the slot still belongs to an unloaded module with the same number.
        if (module->id > head->capacity || module->generation > head->generation)
            continue;
        struct slot slot = read_slot(table, module->id - 1, trust == SOUND ? NULL : &buffer);
        if (!slot.block || slot.block == UNALLOCATED)
            continue;
        any = true;
        in_module.module = module->name;
        // Many blocks hold only a counter or a flag, and a range costs more than a look at it.
        if (report != tam_report || !holds_only_small_numbers(slot.block, module->bytes))
            report(&in_module, TAM_ROOT_TLS, slot.block, slot.block + module->bytes);
    }
    return any;
}

// Looks for tables of this thread that these words point into.
static bool report_candidates(const struct tam_visit *visit, const struct tam_thread *thread,
                              const tam_word *words, size_t count)
{
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        if (words[i] % sizeof(struct slot) != 0 || words[i] < 4096)
            continue;
        for (size_t back = 0; back <= offsetof(struct table_head, first_slot);
             back += sizeof(struct slot)) {
            struct table_head head;
            if (read_table((const char *)words[i] - back, thread, &head)) {
                report_table(visit, (const char *)words[i] - back, &head, CANDIDATE);
                found = true;
            }
        }
    }
    return found;
}

static bool points_into_loader(const tam_word *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] - tam_loader_code.begin < tam_loader_code.bytes)
            return true;
    return false;
}

// Copies the program counter and the newest words of the stack, and returns their number.
static size_t read_nearby(const ucontext_t *context, tam_word nearby[NEARBY_WORDS])
{
    nearby[0] = (uintptr_t)tam_context_pc(context);
    size_t bytes =
        tam_peek_some(nearby + 1, tam_context_sp(context), (NEARBY_WORDS - 1) * sizeof *nearby);
    return 1 + bytes / sizeof *nearby;
}

static bool may_be_in_loader(const ucontext_t *context)
{
    tam_word nearby[NEARBY_WORDS];
    size_t count;
    const tam_word *registers = tam_context_registers(context, &count);
    return points_into_loader(registers, count) ||
           points_into_loader(nearby, read_nearby(context, nearby));
}

// glibc grows a table with realloc and installs it afterwards. In between, only the thread's
// registers and newest frames know where it is.
static bool report_growing_table(const struct tam_visit *visit, const struct tam_thread *thread,
                                 bool old_table_valid)
{
    const ucontext_t *context = tam_thread_context(thread);
    if (!context)
        return old_table_valid;
    tam_word nearby[NEARBY_WORDS];
    size_t count;
    const tam_word *registers = tam_context_registers(context, &count);
    bool found = report_candidates(visit, thread, registers, count);
    found |= report_candidates(visit, thread, nearby, read_nearby(context, nearby));
    return found || old_table_valid;
}

static bool has_sound_table(const struct tam_thread *thread)
{
    return thread == tam_self ||
           (tam_thread_context(thread) && thread->tls_table != TAM_TLS_UNCHECKED);
}

static bool report_dynamic(const struct tam_visit *visit, struct tam_thread *thread)
{
    if (thread != tam_self && has_sound_table(thread) && thread->tls_table == TAM_TLS_EMPTY)
        return true;
    const char *table = table_of(thread->pointer);
    if (has_sound_table(thread)) {
        if (!report_table(visit, table, (const void *)table, SOUND))
            thread->tls_table = TAM_TLS_EMPTY;
        return true;
    }
    struct table_head head;
    bool valid = read_table(table, thread, &head);
    bool may_be_growing = !valid || head.capacity < needed_capacity;
    if (valid)
        report_table(visit, table, &head, may_be_growing ? CANDIDATE : IN_USE);
    return !may_be_growing || report_growing_table(visit, thread, valid);
}

static void ignore_root(const struct tam_root *root, void *context)
{
    (void)root;
    (void)context;
}

static int note_unloads(struct dl_phdr_info *module, size_t size, void *any)
{
    (void)size;
    *(bool *)any = module->dlpi_subs != 0;
    return 1;
}

static void place_modules(void)
{
    struct tam_tls_module *modules = tam_tls_modules.items;
    static_modules = needed_capacity = 0;
    for (size_t i = 0; i < tam_tls_modules.count; i++) {
        if (module_chunks)
            ask_loader(&modules[i]);
        needed_capacity = tam_max(needed_capacity, modules[i].id);
        if (is_static_offset(modules[i].offset)) {
            struct tam_tls_module module = modules[i];
            modules[i] = modules[static_modules];
            modules[static_modules++] = module;
        }
    }
    bool any_dynamic = static_modules < tam_tls_modules.count;
    needed_capacity = any_dynamic ? needed_capacity : 0;
    placements_known = module_chunks || !any_dynamic;
    bool any_unloaded = false;
    if (!placements_known)
        dl_iterate_phdr(note_unloads, &any_unloaded);
    stale_slots_known = !any_unloaded;
}

// False if the table cannot be found now. It will be there after another stop.
static bool check_table(struct tam_thread *thread)
{
    struct table_head head;
    if (!read_table(table_of(thread->pointer), thread, &head))
        return report_dynamic(&(struct tam_visit){.visitor = ignore_root}, thread);
    const ucontext_t *context = tam_thread_context(thread);
    if (context && (head.capacity >= needed_capacity || !may_be_in_loader(context)))
        thread->tls_table = TAM_TLS_SOUND;
    return true;
}

bool tam_tls_prepare(void)
{
    place_modules();
    for (struct tam_thread *thread = tam_threads; needed_capacity && thread; thread = thread->next)
        if (thread->handle && !thread->internal && !has_sound_table(thread) && !check_table(thread))
            return false;
    return true;
}

bool tam_tls_report(const struct tam_visit *visit, struct tam_thread *thread)
{
    struct tam_visit in_module = *visit;
    for (size_t i = 0; i < static_modules; i++) {
        const struct tam_tls_module *module = &tam_tls_modules.items[i];
        const char *block = thread->pointer + module->offset;
        in_module.module = module->name;
        tam_report(&in_module, TAM_ROOT_TLS, block, block + module->bytes);
    }
    if (!placements_known) {
        // A module may have static TLS that no table shows, so take the whole area.
        const char *area = thread->pointer - (tam_tls_above_pointer ? 0 : static_bytes);
        tam_report_copy(visit, TAM_ROOT_TLS, area, area + static_bytes);
    }
    return needed_capacity == 0 || report_dynamic(visit, thread);
}
