// A small Lisp on Tamis. It registers no root and no thread, and frees nothing by hand.
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum type { PAIR, SYMBOL, STRING, CLOSURE, BUILTIN, TABLE, THREAD, INTEGER, BOOLEAN, EMPTY, TYPES };
enum form { NO_FORM, QUOTE, IF, DEFINE, SET, LAMBDA, LET, BEGIN, AND, OR };

// NULL is the empty list, and an odd word is an integer. All else starts with its type.
typedef void *value;

struct pair {
    enum type type;
    int line; // Where `car` starts in the source, or 0.
    value car;
    value cdr;
};

struct symbol {
    enum type type;
    enum form form;
    struct pair *global; // (symbol . value), once it is defined.
    char name[];
};

struct string {
    enum type type;
    char text[];
};

// An environment is a list of frames, and a frame is a list of (symbol . value).
struct closure {
    enum type type;
    value parameters;
    value body;
    value environment;
};

struct builtin {
    enum type type;
    int least, most; // Arguments.
    const char *name;
    value (*function)(value arguments);
};

struct table {
    enum type type;
    struct entry **buckets;
    size_t bucket_count;
    size_t entry_count; // Includes those whose key has died since the last rehash.
    pthread_mutex_t lock;
};

struct thread {
    enum type type;
    bool failed;
    value call; // (procedure . arguments)
    value result;
    sem_t finished;
};

// A procedure that is running. It lies on the stack of the `eval` that called it.
struct call {
    const char *name;
    int line; // Of the call, in the caller.
    const struct call *outer;
};

// Each thread's own state. Nothing else points to `locals` or `error`.
struct context {
    value locals;
    const char *error;
    jmp_buf *handler;
    const struct call *call;
    uintptr_t stack_limit;
    int line;
};
extern _Thread_local struct context context;

// object.c
extern const char *const type_names[TYPES];
void init_objects(bool uses_barrier);
// For every store of a pointer in an object, but the one that this thread has just allocated.
void store(void *place, value item);
void *must(void *allocated);
void *new_object(enum type type, size_t bytes);
enum type type_of(value object);
void *expect(enum type type, value object);
value cons(value car, value cdr);
value car(value pair);
value cdr(value pair);
struct pair *append(struct pair *last, value item);
struct pair *find_pair(value key, value pairs);
value from_integer(int64_t integer);
int64_t to_integer(value object);
value from_bool(bool truth);
bool is_true(value object);
__attribute__((format(printf, 1, 2))) struct string *format(const char *pattern, ...);
struct text {
    char *characters;
    size_t length;
};
void add_character(struct text *text, int character);

// table.c
struct table *new_table(void);
value table_get(struct table *table, value key, value fallback);
void table_set(struct table *table, value key, value item);
size_t table_count(struct table *table);
struct symbol *intern(const char *name);
size_t symbol_count(void);

// read.c
struct reader {
    FILE *file;
    int line;
};
// Returns a list of the next expression alone, which carries its line, or NULL at the end.
struct pair *read_next(struct reader *reader);

// print.c
void print_line(value objects, bool quoted);
// The printed form, cut short for use in a message.
const char *excerpt(value object);

// eval.c
void init_forms(void);
void define_global(struct symbol *symbol, value item);
// Evaluates the first expression of a list.
value eval(struct pair *source, value environment);
value apply(value procedure, value arguments);

// builtins.c
void init_builtins(void);

// names.c
void init_names(void);

// thread.c
extern const char *source_name;
#define fail(...) raise_error(format(__VA_ARGS__)->text)
_Noreturn void raise_error(const char *message);
// Runs a function, and if it fails, prints the error and returns false.
bool attempt(void (*function)(void *), void *argument);
void check_stack(void);
// Returns NULL and sets errno if no thread can be started.
struct thread *spawn(value call);
void await(struct thread *thread);
