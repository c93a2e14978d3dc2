// From values to text, which is built in collected memory so that an error can just abandon it.
#include "lisp.h"

#include <inttypes.h>
#include <string.h>

struct printer {
    struct text text;
    size_t limit; // Lists are cut short once the text is this long.
    bool quoted;
};

static void put(struct printer *printer, const char *characters)
{
    while (*characters)
        add_character(&printer->text, *characters++);
}

static void print_quoted(struct printer *printer, const char *characters)
{
    put(printer, "\"");
    for (; *characters; characters++) {
        if (strchr("\n\"\\", *characters))
            put(printer, "\\");
        add_character(&printer->text, *characters == '\n' ? 'n' : *characters);
    }
    put(printer, "\"");
}

static void print(struct printer *printer, value object)
{
    check_stack();
    switch (type_of(object)) {
    case PAIR:
        for (const char *before = "("; type_of(object) == PAIR; object = cdr(object)) {
            if (printer->text.length > printer->limit)
                return;
            put(printer, before);
            print(printer, car(object));
            before = " ";
        }
        if (object) {
            put(printer, " . ");
            print(printer, object);
        }
        put(printer, ")");
        break;
    case SYMBOL:
        put(printer, ((struct symbol *)object)->name);
        break;
    case STRING:
        (printer->quoted ? print_quoted : put)(printer, ((struct string *)object)->text);
        break;
    case INTEGER:
        put(printer, format("%" PRId64, to_integer(object))->text);
        break;
    case BOOLEAN:
        put(printer, is_true(object) ? "#t" : "#f");
        break;
    case EMPTY:
        put(printer, "()");
        break;
    default:
        put(printer, format("#<%s>", type_names[type_of(object)])->text);
    }
}

// One write, so that the lines of different threads do not mix.
void print_line(value objects, bool quoted)
{
    struct printer printer = {.limit = SIZE_MAX, .quoted = quoted};
    for (; objects; objects = cdr(objects))
        print(&printer, car(objects));
    put(&printer, "\n");
    fwrite(printer.text.characters, 1, printer.text.length, stdout);
}

const char *excerpt(value object)
{
    enum { LIMIT = 60 };
    struct printer printer = {.limit = LIMIT, .quoted = true};
    print(&printer, object);
    bool is_cut = printer.text.length > LIMIT;
    add_character(&printer.text, 0);
    return format("%.*s%s", LIMIT, printer.text.characters, is_cut ? "..." : "")->text;
}
