// Runs a file, or a prompt.
#include "lisp.h"

#include <gc.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] = "Usage: lisp [--barrier] [FILE]\n"
                            "Runs FILE, or evaluates and prints each expression that you type.\n"
                            "With --barrier, reports its own writes to the collector.\n";

static struct {
    struct reader reader;
    bool is_reading;
    bool has_ended;
} session = {.reader.line = 1};

static void read_and_evaluate(void *echo)
{
    session.is_reading = true;
    struct pair *source = read_next(&session.reader);
    session.is_reading = false;
    session.has_ended = !source;
    value result = source ? eval(source, NULL) : NULL;
    if (result && is_true(echo))
        print_line(cons(result, NULL), true);
}

static value run_file(__attribute__((unused)) value arguments)
{
    while (!session.has_ended)
        if (!attempt(read_and_evaluate, from_bool(false)))
            return from_bool(false);
    return from_bool(true);
}

// After a syntax error, the rest of the line would only cause more.
static void skip_line(void)
{
    for (int character = 0; character != EOF && session.reader.line == context.line;)
        session.reader.line += (character = getchar()) == '\n';
}

static value run_prompt(__attribute__((unused)) value arguments)
{
    bool is_terminal = isatty(STDIN_FILENO);
    bool all_right = true;
    while (!session.has_ended) {
        fputs(is_terminal ? "> " : "", stdout);
        fflush(stdout);
        if (!attempt(read_and_evaluate, from_bool(true))) {
            all_right = false;
            if (session.is_reading)
                skip_line();
        }
    }
    fputs(is_terminal ? "\n" : "", stdout);
    return from_bool(all_right || is_terminal);
}

// Returns NULL and sets errno if the file cannot be read.
static FILE *open_source(const char *path)
{
    FILE *file = fopen(path, "r");
    if (file)
        (void)!fscanf(file, "\xEF\xBB\xBF"); // The byte-order mark that some editors add.
    return file && !ferror(file) ? file : NULL;
}

static int complain(const char *what)
{
    fprintf(stderr, "lisp: %s: %s\n", what, strerror(errno));
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    bool uses_barrier = argc > 1 && strcmp(argv[1], "--barrier") == 0;
    argc -= uses_barrier;
    argv += uses_barrier;
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        bool wants_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
        fputs(usage, wants_help ? stdout : stderr);
        return wants_help ? EXIT_SUCCESS : 2;
    }
    source_name = argc == 2 ? argv[1] : "stdin";
    session.reader.file = argc == 2 ? open_source(argv[1]) : stdin;
    if (!session.reader.file)
        return complain(source_name);

    GC_INIT();
    init_objects(uses_barrier);
    init_names();
    init_forms();
    init_builtins();

    // On a thread like any other, whose stack has a known size.
    struct builtin run = {BUILTIN, 0, 0, "main", argc == 2 ? run_file : run_prompt};
    struct thread *thread = spawn(cons(&run, NULL));
    if (!thread)
        return complain("cannot start a thread");
    await(thread);
    if (fflush(stdout) != 0)
        return complain("cannot write the output");
    return is_true(thread->result) ? EXIT_SUCCESS : EXIT_FAILURE;
}
