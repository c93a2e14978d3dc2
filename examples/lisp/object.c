// Values, and how the collector sees them.
#include "lisp.h"

#include <gc/gc_typed.h>
#include <tamis.h>

#include <stdarg.h>
#include <stdlib.h>

const char *const type_names[TYPES] = {
    "a pair",  "a symbol", "a string",   "a procedure", "a built-in procedure",
    "a table", "a thread", "an integer", "a boolean",   "the empty list"};

static enum type true_object = BOOLEAN, false_object = BOOLEAN;

// Only these words are scanned: never a name, a count or a lock.
#define POINTER(type, field) ((GC_word)1 << GC_WORD_OFFSET(struct type, field))
static const GC_word pointer_words[TYPES] = {
    [PAIR] = POINTER(pair, car) | POINTER(pair, cdr),
    [SYMBOL] = POINTER(symbol, global),
    [CLOSURE] =
        POINTER(closure, parameters) | POINTER(closure, body) | POINTER(closure, environment),
    [TABLE] = POINTER(table, buckets),
    [THREAD] = POINTER(thread, call) | POINTER(thread, result),
};
static GC_descr layouts[TYPES];

// Empty cards cover no address, so with them a store reports nothing.
static const struct tamis_cards no_cards, *cards = &no_cards;

void store(void *place, value item)
{
    __atomic_thread_fence(__ATOMIC_RELEASE); // Whoever loads the value also sees its contents.
    tamis_store(cards, place, item);
}

void init_objects(bool uses_barrier)
{
    if (uses_barrier)
        cards = tamis_use_barrier();
    for (size_t type = 0; type < TYPES; type++)
        layouts[type] = GC_make_descriptor(&pointer_words[type], GC_WORDSZ);
}

void *must(void *allocated)
{
    if (!allocated) {
        fprintf(stderr, "%s:%d: out of memory\n", source_name, context.line);
        exit(EXIT_FAILURE);
    }
    return allocated;
}

void *new_object(enum type type, size_t bytes)
{
    enum type *object = must(pointer_words[type] ? GC_MALLOC_EXPLICITLY_TYPED(bytes, layouts[type])
                                                 : GC_MALLOC_ATOMIC(bytes));
    *object = type;
    return object;
}

enum type type_of(value object)
{
    if ((uintptr_t)object & 1)
        return INTEGER;
    return object ? *(enum type *)object : EMPTY;
}

void *expect(enum type type, value object)
{
    if (type_of(object) != type)
        fail("expected %s, got %s", type_names[type], excerpt(object));
    return object;
}

value cons(value car, value cdr)
{
    struct pair *pair = new_object(PAIR, sizeof *pair);
    pair->car = car;
    pair->cdr = cdr;
    return pair;
}

value car(value pair)
{
    return ((struct pair *)expect(PAIR, pair))->car;
}

value cdr(value pair)
{
    return ((struct pair *)expect(PAIR, pair))->cdr;
}

struct pair *append(struct pair *last, value item)
{
    store(&last->cdr, cons(item, NULL));
    return last->cdr;
}

struct pair *find_pair(value key, value pairs)
{
    for (; pairs; pairs = cdr(pairs))
        if (car(car(pairs)) == key)
            return car(pairs);
    return NULL;
}

value from_integer(int64_t integer)
{
    if (__builtin_mul_overflow(integer, 2, &integer))
        fail("integer overflow");
    return (value)(integer + 1);
}

int64_t to_integer(value object)
{
    return (intptr_t)expect(INTEGER, object) >> 1;
}

value from_bool(bool truth)
{
    return truth ? &true_object : &false_object;
}

bool is_true(value object)
{
    return object != &false_object;
}

struct string *format(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    int length = vsnprintf(NULL, 0, pattern, arguments);
    va_end(arguments);
    if (length < 0)
        raise_error("a string is too long");

    struct string *string = new_object(STRING, sizeof *string + (size_t)length + 1);
    va_start(arguments, pattern);
    vsnprintf(string->text, (size_t)length + 1, pattern, arguments);
    va_end(arguments);
    return string;
}

void add_character(struct text *text, int character)
{
    // The buffer doubles at each power of two, and stays pointer-free as it moves.
    if ((text->length & (text->length - 1)) == 0)
        text->characters = must(text->length ? GC_REALLOC(text->characters, 2 * text->length)
                                             : GC_MALLOC_ATOMIC(1));
    text->characters[text->length++] = (char)character;
}
