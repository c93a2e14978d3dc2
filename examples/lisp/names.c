// Lisp's own words for the heap profile, the retention report and tamis_why_alive.
#include "lisp.h"

#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <tamis.h>

#include <stddef.h>

static int typed_kind;

// Not every object is a value: a table's parts have no type, and the reader's buffers have text in
// its place.
static enum type type_if_value(const void *object)
{
    int kind = GC_get_kind_and_size(object, NULL);
    enum type type = *(const enum type *)object;
    return kind == typed_kind || (kind == GC_I_PTRFREE && type == STRING) ? type : TYPES;
}

// The symbol that a pair is the global binding of, or NULL.
static const struct symbol *global_name(const struct pair *pair)
{
    const struct symbol *symbol = pair->car;
    return type_of(pair->car) == SYMBOL && symbol->global == pair ? symbol : NULL;
}

static void name_object(const void *object, char *name, size_t size)
{
    enum type type = type_if_value(object);
    if (type == SYMBOL)
        snprintf(name, size, "the symbol %s", ((const struct symbol *)object)->name);
    else if (type == PAIR && global_name(object))
        snprintf(name, size, "the global variable %s", global_name(object)->name);
    else if (type != TYPES)
        snprintf(name, size, "%s", type_names[type]);
}

static void name_field(const void *object, size_t offset, char *name, size_t size)
{
    static const struct {
        enum type type;
        size_t offset;
        const char *name;
    } fields[] = {
        {PAIR, offsetof(struct pair, car), "car"},
        {PAIR, offsetof(struct pair, cdr), "cdr"},
        {SYMBOL, offsetof(struct symbol, global), "binding"},
        {CLOSURE, offsetof(struct closure, parameters), "parameters"},
        {CLOSURE, offsetof(struct closure, body), "body"},
        {CLOSURE, offsetof(struct closure, environment), "environment"},
        {TABLE, offsetof(struct table, buckets), "buckets"},
        {THREAD, offsetof(struct thread, call), "call"},
        {THREAD, offsetof(struct thread, result), "result"},
    };
    enum type type = type_if_value(object);
    bool is_global = type == PAIR && global_name(object);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (fields[i].type == type && fields[i].offset == offset)
            snprintf(name, size, "its %s", is_global ? "value" : fields[i].name);
}

static void name_frames(struct tamis_frames *frames)
{
    int line = context.line;
    for (const struct call *call = context.call; call; call = call->outer) {
        if (!tamis_add_frame(frames, call->name, source_name, line))
            return;
        line = call->line;
    }
    tamis_add_frame(frames, "top level", source_name, line);
}

void init_names(void)
{
    static const struct tamis_namers namers = {name_object, name_field, name_frames};
    typed_kind = GC_get_kind_and_size(cons(NULL, NULL), NULL);
    tamis_set_namers(&namers);
}
