// The root of a path in words.
#include "gc/inspect/path.h"

#include "gc/os/message.h"
#include "gc/os/system.h"

#include <stdio.h>
#include <string.h>

struct description {
    struct tam_buffer *text;
    const struct tam_holder *holder;
    struct tam_holder_style style;
};

static void add_thread(const struct description *about, const char *before)
{
    tam_buffer_add_text(about->text, before);
    if (about->style.threads > 1) {
        tam_buffer_print(about->text, "%zu threads", about->style.threads);
        return;
    }
    char name[32];
    tam_os_thread_name(about->holder->thread_id, name, sizeof name);
    tam_buffer_print(about->text, "thread %d", about->holder->thread_id);
    if (name[0]) {
        tam_buffer_print(about->text, " \"");
        tam_buffer_add_text(about->text, name);
        tam_buffer_print(about->text, "\"");
    }
}

static void add_slot(const struct description *about)
{
    if (!about->style.is_whole)
        tam_buffer_print(about->text, ", at %p", about->holder->slot);
}

static void add_variable(const struct description *about, const char *what, struct tam_place *place)
{
    struct tam_buffer *text = about->text;
    bool is_whole = about->style.is_whole;
    if (!place->symbol[0]) {
        tam_buffer_print(text, is_whole ? "%ss without names in " : "a %s at ", what);
        tam_buffer_add_text(text, place->module);
        if (!is_whole)
            tam_buffer_print(text, "+%#zx", place->module_offset);
        return;
    }
    if (about->style.spell)
        about->style.spell(place->symbol, sizeof place->symbol);
    tam_buffer_print(text, "the %s ", what);
    tam_buffer_add_text(text, place->symbol);
    if (!is_whole)
        tam_buffer_print(text, "+%zu", place->symbol_offset);
    tam_buffer_print(text, " in ");
    tam_buffer_add_text(text, place->module);
}

static void add_emulated(const struct description *about)
{
    static const char prefix[] = "__emutls_v.";
    struct tam_place place;
    if (tam_place_of_address(&place, about->holder->control)) {
        if (strncmp(place.symbol, prefix, strlen(prefix)) == 0)
            memmove(place.symbol, place.symbol + strlen(prefix),
                    sizeof place.symbol - strlen(prefix));
        place.symbol_offset = about->holder->offset;
        add_variable(about, "thread-local variable (emulated)", &place);
    } else {
        tam_buffer_print(about->text, "an emulated thread-local variable of an unloaded module");
    }
    add_thread(about, ", of ");
}

static const char *const holds[] = {
    [TAM_HOLD_CLIENT] = "the program's roots callback, or GC_set_mark_bit",
    [TAM_HOLD_UNCOLLECTABLE] = "an uncollectable object",
    [TAM_HOLD_DISCLAIM] = "an object that has not been disclaimed",
    [TAM_HOLD_FINALIZER_DATA] = "the data of a finalizer",
    [TAM_HOLD_FINALIZER_QUEUE] = "the queue of objects to finalize",
    [TAM_HOLD_TOGGLE] = "a strong toggle reference",
};

void tam_holder_describe(struct tam_buffer *text, const struct tam_holder *holder,
                         struct tam_holder_style style)
{
    const struct description *about = &(struct description){text, holder, style};
    struct tam_place place;
    switch (holder->sort) {
    case TAM_ROOT_STACK:
        add_thread(about, "the stack of ");
        add_slot(about);
        break;
    case TAM_ROOT_REGISTERS:
        add_thread(about, style.is_whole ? "the registers of " : "a register of ");
        break;
    case TAM_ROOT_COROUTINE:
        if (holder->thread_id)
            add_thread(about, "the stack of a coroutine running on ");
        else
            tam_buffer_add_text(text, style.is_whole ? "the stacks of parked coroutines"
                                                     : "the stack of a coroutine that is parked");
        add_slot(about);
        break;
    case TAM_ROOT_TLS:
        if (holder->has_module) {
            tam_place_in_tls(&place, holder->module, holder->offset);
            add_variable(about, "thread-local variable", &place);
            add_thread(about, ", of ");
        } else {
            add_thread(about, "the thread-local storage of ");
            add_slot(about);
        }
        break;
    case TAM_ROOT_KEY:
        if (holder->key >= 0) {
            tam_buffer_print(text, "the value of key %ld", holder->key);
            add_thread(about, ", of ");
        } else if (holder->thread_id) {
            add_thread(about, "the start argument or result of ");
        } else {
            tam_buffer_print(text, "the start argument or result of a thread that is not running");
        }
        break;
    case TAM_ROOT_DATA:
    case TAM_ROOT_RANGE:
        if (tam_place_of_address(&place, holder->slot)) {
            add_variable(about, "static variable", &place);
        } else {
            tam_buffer_add_text(text, style.is_whole ? "root ranges" : "a root range");
            add_slot(about);
        }
        break;
    case TAM_ROOT_POOL:
        if (holder->control) {
            add_emulated(about);
        } else {
            tam_buffer_add_text(text, style.is_whole ? "blocks of the pool or from malloc"
                                                     : "a block of the pool or from malloc");
            add_slot(about);
        }
        break;
    default:
        tam_buffer_add_text(text, holds[holder->sort]);
    }
}

void tam_path_print(const struct tam_path *path)
{
    struct tam_buffer root = {0};
    tam_holder_describe(&root, &path->holder, (struct tam_holder_style){0});
    tam_complain("  %.*s", (int)root.bytes.count, root.bytes.count ? root.bytes.items : "");
    tam_vector_free(&root.bytes);
    const char *lines = path->lines.bytes.items;
    for (size_t at = 0; at < path->lines.bytes.count; at += strlen(lines + at) + 1)
        tam_complain("  %s", lines + at);
}
