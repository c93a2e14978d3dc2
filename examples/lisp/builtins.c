#include "lisp.h"

#include <gc.h>

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

static value second(value arguments)
{
    return car(cdr(arguments));
}

static const char *text_of(value object)
{
    return ((struct string *)expect(STRING, object))->text;
}

// Sums and differences of 63-bit integers fit in 64 bits, where from_integer checks them.
static value add(value arguments)
{
    value sum = from_integer(0);
    for (; arguments; arguments = cdr(arguments))
        sum = from_integer(to_integer(sum) + to_integer(car(arguments)));
    return sum;
}

static value subtract(value arguments)
{
    int64_t first = to_integer(car(arguments));
    return from_integer(cdr(arguments) ? first - to_integer(add(cdr(arguments))) : -first);
}

static value multiply(value arguments)
{
    int64_t product = 1;
    for (; arguments; arguments = cdr(arguments))
        if (__builtin_mul_overflow(product, to_integer(car(arguments)), &product))
            fail("integer overflow");
    return from_integer(product);
}

static int64_t divisor_of(value arguments)
{
    int64_t divisor = to_integer(second(arguments));
    if (divisor == 0)
        fail("division by zero");
    return divisor;
}

static value raise_users_error(value arguments)
{
    fail("error: %s", excerpt(car(arguments)));
}

static value set_in_table(value arguments)
{
    table_set(expect(TABLE, car(arguments)), second(arguments), second(cdr(arguments)));
    return NULL;
}

static value start_thread(value arguments)
{
    struct thread *thread = spawn(arguments);
    if (!thread)
        fail("cannot start a thread: %s", strerror(errno));
    return thread;
}

static value join_thread(value arguments)
{
    struct thread *thread = expect(THREAD, car(arguments));
    await(thread);
    if (thread->failed)
        fail("the joined thread failed");
    return thread->result;
}

static value get_local(value arguments)
{
    struct pair *binding = find_pair(expect(SYMBOL, car(arguments)), context.locals);
    return binding ? binding->cdr : from_bool(false);
}

static value set_local(value arguments)
{
    struct pair *binding = find_pair(expect(SYMBOL, car(arguments)), context.locals);
    if (binding)
        store(&binding->cdr, second(arguments));
    else
        context.locals = cons(cons(car(arguments), second(arguments)), context.locals);
    return NULL;
}

// Defines a procedure of one expression over its arguments, `a`.
#define SHORT(name, expression)                                                                    \
    static value name(__attribute__((unused)) value a)                                             \
    {                                                                                              \
        return expression;                                                                         \
    }

SHORT(quotient, from_integer(to_integer(car(a)) / divisor_of(a)))
SHORT(remainder_of, from_integer(to_integer(car(a)) % divisor_of(a)))
SHORT(is_less, from_bool(to_integer(car(a)) < to_integer(second(a))))
SHORT(is_equal, from_bool(to_integer(car(a)) == to_integer(second(a))))
SHORT(is_same, from_bool(car(a) == second(a)))
SHORT(is_false, from_bool(!is_true(car(a))))
SHORT(is_empty, from_bool(car(a) == NULL))
SHORT(is_pair, from_bool(type_of(car(a)) == PAIR))
SHORT(make_pair, cons(car(a), second(a)))
SHORT(head_of, car(car(a)))
SHORT(tail_of, cdr(car(a)))
SHORT(make_list, a)
SHORT(join_strings, format("%s%s", text_of(car(a)), text_of(second(a))))
SHORT(to_string, format("%" PRId64, to_integer(car(a))))
SHORT(to_symbol, intern(text_of(car(a))))
SHORT(count_symbols, from_integer((int64_t)symbol_count()))
SHORT(make_table, new_table())
SHORT(get_from_table, table_get(expect(TABLE, car(a)), second(a), from_bool(false)))
SHORT(count_entries, from_integer((int64_t)table_count(expect(TABLE, car(a)))))
SHORT(display, (print_line(a, false), NULL))
SHORT(collect, (GC_gcollect(), NULL))

static struct builtin builtins[] = {
    {BUILTIN, 0, INT_MAX, "+", add},
    {BUILTIN, 1, INT_MAX, "-", subtract},
    {BUILTIN, 0, INT_MAX, "*", multiply},
    {BUILTIN, 2, 2, "quotient", quotient},
    {BUILTIN, 2, 2, "remainder", remainder_of},
    {BUILTIN, 2, 2, "<", is_less},
    {BUILTIN, 2, 2, "=", is_equal},
    {BUILTIN, 2, 2, "eq?", is_same},
    {BUILTIN, 1, 1, "not", is_false},
    {BUILTIN, 1, 1, "null?", is_empty},
    {BUILTIN, 1, 1, "pair?", is_pair},
    {BUILTIN, 2, 2, "cons", make_pair},
    {BUILTIN, 1, 1, "car", head_of},
    {BUILTIN, 1, 1, "cdr", tail_of},
    {BUILTIN, 0, INT_MAX, "list", make_list},
    {BUILTIN, 2, 2, "string-append", join_strings},
    {BUILTIN, 1, 1, "number->string", to_string},
    {BUILTIN, 1, 1, "string->symbol", to_symbol},
    {BUILTIN, 0, 0, "symbol-count", count_symbols},
    {BUILTIN, 0, 0, "make-weak-table", make_table},
    {BUILTIN, 2, 2, "table-ref", get_from_table},
    {BUILTIN, 3, 3, "table-set!", set_in_table},
    {BUILTIN, 1, 1, "table-count", count_entries},
    {BUILTIN, 1, INT_MAX, "spawn", start_thread},
    {BUILTIN, 1, 1, "join", join_thread},
    {BUILTIN, 1, 1, "local-ref", get_local},
    {BUILTIN, 2, 2, "local-set!", set_local},
    {BUILTIN, 0, INT_MAX, "print", display},
    {BUILTIN, 1, 1, "error", raise_users_error},
    {BUILTIN, 0, 0, "gc", collect},
};

void init_builtins(void)
{
    for (size_t i = 0; i < sizeof builtins / sizeof *builtins; i++)
        define_global(intern(builtins[i].name), &builtins[i]);
}
