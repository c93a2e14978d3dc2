// From text to lists. Each list cell remembers the line of its element.
#include "lisp.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int peek(struct reader *reader)
{
    return ungetc(getc(reader->file), reader->file);
}

static int next(struct reader *reader)
{
    int character = getc(reader->file);
    context.line = reader->line;
    reader->line += character == '\n';
    if (character != EOF && iscntrl(character) && !isspace(character))
        fail("unexpected control character %#04x", character);
    return character;
}

static int peek_past_blanks(struct reader *reader)
{
    for (bool in_comment = false;; next(reader)) {
        int character = peek(reader);
        in_comment = character == ';' || (in_comment && character != '\n');
        if (character == EOF || !(in_comment || isspace(character)))
            return character;
    }
}

static _Noreturn void unfinished(const char *what, int line)
{
    context.line = line;
    fail("the input ends inside the %s that starts here", what);
}

static value read_string(struct reader *reader, int line)
{
    struct text text = {0};
    for (int character; (character = next(reader)) != '"'; add_character(&text, character)) {
        if (character == EOF)
            unfinished("string", line);
        if (character == '\\') {
            character = next(reader);
            if (character != 'n' && character != '"' && character != '\\')
                fail("unknown escape in a string: expected \\n, \\\" or \\\\");
            character = character == 'n' ? '\n' : character;
        }
    }
    add_character(&text, 0);
    return format("%s", text.characters);
}

static bool ends_atom(int character)
{
    return character == EOF || isspace(character) || (character && strchr("()'\";", character));
}

static value read_atom(struct reader *reader, int first)
{
    struct text text = {0};
    for (add_character(&text, first); !ends_atom(peek(reader));)
        add_character(&text, next(reader));
    add_character(&text, 0);

    char *name = text.characters, *end;
    errno = 0;
    int64_t integer = strtoll(name, &end, 10);
    if (end != name && (*end || errno))
        fail("%.40s is not an integer of 63 bits", name);
    if (end != name)
        return from_integer(integer);
    if (strcmp(name, "#t") == 0 || strcmp(name, "#f") == 0)
        return from_bool(name[1] == 't');
    if (strcmp(name, ".") == 0)
        fail("there are no dotted lists; use cons");
    return intern(name);
}

static value read_list(struct reader *reader, int line)
{
    struct pair head = {0};
    for (struct pair *last = &head; peek_past_blanks(reader) != ')'; last = last->cdr) {
        store(&last->cdr, read_next(reader));
        if (!last->cdr)
            unfinished("list", line);
    }
    next(reader);
    return head.cdr;
}

static value read_expression(struct reader *reader, int line)
{
    int first = next(reader);
    check_stack();
    switch (first) {
    case '(':
        return read_list(reader, line);
    case ')':
        fail("unexpected )");
    case '"':
        return read_string(reader, line);
    case '\'': {
        struct pair *quoted = read_next(reader);
        if (!quoted)
            unfinished("quotation", line);
        return cons(intern("quote"), quoted);
    }
    default:
        return read_atom(reader, first);
    }
}

struct pair *read_next(struct reader *reader)
{
    if (peek_past_blanks(reader) == EOF)
        return NULL;
    int line = reader->line;
    struct pair *cell = cons(read_expression(reader, line), NULL);
    cell->line = line;
    return cell;
}
