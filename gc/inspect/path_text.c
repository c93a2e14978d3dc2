// A path in words.
#include "gc/inspect/path.h"

#include "gc/os/message.h"
#include "gc/os/system.h"

#include <stdio.h>
#include <string.h>

// A longer path is shown by its two ends.
enum { HOPS_AT_EACH_END = 16 };

struct thread_name {
    char text[64];
};

static struct thread_name name_thread(int id)
{
    struct thread_name name;
    char given[32];
    tam_os_thread_name(id, given, sizeof given);
    if (given[0])
        (void)snprintf(name.text, sizeof name.text, "thread %d \"%s\"", id, given);
    else
        (void)snprintf(name.text, sizeof name.text, "thread %d", id);
    return name;
}

// `owner` is empty, or names a thread.
static void print_variable(const char *what, const struct tam_place *place, const char *owner)
{
    const char *of = *owner ? ", of " : "";
    if (place->symbol[0])
        tam_complain("  the %s %s+%zu in %s%s%s", what, place->symbol, place->symbol_offset,
                     place->module, of, owner);
    else
        tam_complain("  a %s at %s+%#zx%s%s", what, place->module, place->module_offset, of, owner);
}

static void print_emulated(const struct tam_path *path, const char *thread)
{
    static const char prefix[] = "__emutls_v.";
    struct tam_place place;
    if (!tam_place_of_address(&place, path->control)) {
        tam_complain("  an emulated thread-local variable of an unloaded module, of %s", thread);
        return;
    }
    if (strncmp(place.symbol, prefix, strlen(prefix)) == 0)
        memmove(place.symbol, place.symbol + strlen(prefix), sizeof place.symbol - strlen(prefix));
    place.symbol_offset = path->offset;
    print_variable("thread-local variable (emulated)", &place, thread);
}

static const char *const holds[] = {
    [TAM_HOLD_CLIENT] = "the program's roots callback, or GC_set_mark_bit",
    [TAM_HOLD_UNCOLLECTABLE] = "an uncollectable object",
    [TAM_HOLD_DISCLAIM] = "an object that has not been disclaimed",
    [TAM_HOLD_FINALIZER_DATA] = "the data of a finalizer",
    [TAM_HOLD_FINALIZER_QUEUE] = "the queue of objects to finalize",
    [TAM_HOLD_TOGGLE] = "a strong toggle reference",
};

static void print_root(const struct tam_path *path)
{
    const void *slot = path->hops.items[0].step.slot;
    struct thread_name name = name_thread(path->thread_id);
    const char *thread = name.text;
    struct tam_place place;
    switch (path->sort) {
    case TAM_ROOT_STACK:
        tam_complain("  the stack of %s, at %p", thread, slot);
        break;
    case TAM_ROOT_REGISTERS:
        tam_complain("  a register of %s", thread);
        break;
    case TAM_ROOT_COROUTINE:
        tam_complain("  the stack of a coroutine %s%s, at %p",
                     path->thread_id ? "running on " : "that is parked",
                     path->thread_id ? thread : "", slot);
        break;
    case TAM_ROOT_TLS:
        if (path->has_module) {
            tam_place_in_tls(&place, path->module, path->offset);
            print_variable("thread-local variable", &place, thread);
        } else {
            tam_complain("  the thread-local storage of %s, at %p", thread, slot);
        }
        break;
    case TAM_ROOT_KEY:
        if (path->key >= 0)
            tam_complain("  the value of key %ld, of %s", path->key, thread);
        else
            tam_complain("  the start argument or result of %s",
                         path->thread_id ? thread : "a thread that is not running");
        break;
    case TAM_ROOT_DATA:
    case TAM_ROOT_RANGE:
        if (tam_place_of_address(&place, slot))
            print_variable("static variable", &place, "");
        else
            tam_complain("  a root range, at %p", slot);
        break;
    case TAM_ROOT_POOL:
        if (path->control)
            print_emulated(path, thread);
        else
            tam_complain("  a block of the pool, at %p", slot);
        break;
    default:
        tam_complain("  %s", holds[path->sort]);
    }
}

static void print_hop(const struct tam_hop *hop)
{
    static const char *const ways[] = {
        [TAM_EDGE_ROOT] = "",
        [TAM_EDGE_FIELD] = ", by its mark procedure",
        [TAM_EDGE_EPHEMERON_VALUE] = ", as the value of that ephemeron",
        [TAM_EDGE_EPHEMERON_KEY] = ", as the value of an ephemeron with that key",
        [TAM_EDGE_OWNED_STACK] = ", from the stack of a coroutine that it owns",
    };
    char way[64];
    (void)snprintf(way, sizeof way, "%s", ways[hop->step.edge]);
    if (hop->step.edge == TAM_EDGE_FIELD) {
        size_t offset = (uintptr_t)hop->step.slot - (uintptr_t)hop[-1].step.object;
        if (offset < hop[-1].bytes)
            (void)snprintf(way, sizeof way, ", from offset %zu", offset);
    }
    tam_complain("  -> %p (%zu bytes)%s", (void *)hop->step.object, hop->bytes, way);
}

void tam_path_print(const struct tam_path *path)
{
    print_root(path);
    size_t count = path->hops.count;
    for (size_t i = 0; i < count; i++) {
        if (i == HOPS_AT_EACH_END && count > 2 * HOPS_AT_EACH_END + 1) {
            i = count - HOPS_AT_EACH_END;
            tam_complain("  -> %zu more objects", i - HOPS_AT_EACH_END);
        }
        print_hop(&path->hops.items[i]);
    }
}
