// The evaluator. A call in tail position goes round the loop in `eval`, and uses no stack.
#include "lisp.h"

#include <limits.h>

static const struct {
    const char *name;
    int least, most; // Operands.
    const char *usage;
} forms[] = {
    [QUOTE] = {"quote", 1, 1, "(quote datum)"},
    [IF] = {"if", 2, 3, "(if test then [else])"},
    [DEFINE] = {"define", 2, INT_MAX,
                "(define name value) or (define (name parameter...) body...)"},
    [SET] = {"set!", 2, 2, "(set! name value)"},
    [LAMBDA] = {"lambda", 2, INT_MAX, "(lambda (parameter...) body...)"},
    [LET] = {"let", 2, INT_MAX, "(let ((name value)...) body...)"},
    [BEGIN] = {"begin", 1, INT_MAX, "(begin expression...)"},
    [AND] = {"and", 1, INT_MAX, "(and expression...)"},
    [OR] = {"or", 1, INT_MAX, "(or expression...)"},
};

// The symbol table is weak, so this list is what keeps keywords and defined names.
static value kept_symbols;
static pthread_mutex_t globals_lock = PTHREAD_MUTEX_INITIALIZER;

void init_forms(void)
{
    for (enum form form = QUOTE; form <= OR; form++) {
        struct symbol *keyword = intern(forms[form].name);
        keyword->form = form;
        kept_symbols = cons(keyword, kept_symbols);
    }
}

void define_global(struct symbol *symbol, value item)
{
    pthread_mutex_lock(&globals_lock);
    if (!symbol->global)
        kept_symbols = cons(symbol, kept_symbols);
    store(&symbol->global, cons(symbol, item));
    pthread_mutex_unlock(&globals_lock);
}

static struct pair *binding_of(struct symbol *symbol, value environment)
{
    for (; environment; environment = cdr(environment)) {
        struct pair *binding = find_pair(symbol, car(environment));
        if (binding)
            return binding;
    }
    if (!symbol->global)
        fail("%s is not defined", excerpt(symbol));
    return symbol->global;
}

// Returns -1 for anything but a proper list.
static int length_of(value list)
{
    int length = 0;
    for (; type_of(list) == PAIR; list = cdr(list))
        length++;
    return list ? -1 : length;
}

static void check_syntax(enum form form, bool is_right)
{
    if (!is_right)
        fail("bad %s: expected %s", forms[form].name, forms[form].usage);
}

static void check_count(const char *name, value arguments, int least, int most)
{
    int count = length_of(arguments);
    if (count < least || count > most)
        fail("%s takes %s%d argument%s, not %d", name, least < most ? "at least " : "", least,
             least == 1 ? "" : "s", count);
}

static value new_closure(enum form form, value parameters, value body, value environment)
{
    check_syntax(form, length_of(parameters) >= 0);
    for (value rest = parameters; rest; rest = cdr(rest))
        check_syntax(form, type_of(car(rest)) == SYMBOL);
    struct closure *closure = new_object(CLOSURE, sizeof *closure);
    *closure = (struct closure){CLOSURE, parameters, body, environment};
    return closure;
}

static value eval_define(value operands, struct pair *environment)
{
    value target = car(operands);
    bool is_procedure = type_of(target) == PAIR;
    value name = is_procedure ? car(target) : target;
    check_syntax(DEFINE, type_of(name) == SYMBOL && (is_procedure || length_of(operands) == 2));
    value item = is_procedure ? new_closure(DEFINE, cdr(target), cdr(operands), environment)
                              : eval(cdr(operands), environment);
    if (environment)
        store(&environment->car, cons(cons(name, item), environment->car));
    else
        define_global(name, item);
    return NULL;
}

static value let_environment(value bindings, value environment)
{
    check_syntax(LET, length_of(bindings) >= 0);
    value frame = NULL;
    for (; bindings; bindings = cdr(bindings)) {
        value binding = car(bindings);
        check_syntax(LET, length_of(binding) == 2 && type_of(car(binding)) == SYMBOL);
        frame = cons(cons(car(binding), eval(cdr(binding), environment)), frame);
    }
    return cons(frame, environment);
}

static value call_environment(const char *name, struct closure *closure, value arguments)
{
    int count = length_of(closure->parameters);
    check_count(name, arguments, count, count);
    value frame = NULL;
    for (value rest = closure->parameters; rest; rest = cdr(rest), arguments = cdr(arguments))
        frame = cons(cons(car(rest), car(arguments)), frame);
    return cons(frame, closure->environment);
}

static value eval_each(value expressions, value environment)
{
    struct pair head = {0};
    for (struct pair *last = &head; expressions; expressions = cdr(expressions))
        last = append(last, eval(expressions, environment));
    return head.cdr;
}

// Returns the last expression, which is in tail position.
static struct pair *eval_all_but_last(struct pair *body, value environment)
{
    for (; body->cdr; body = body->cdr)
        eval(body, environment);
    return body;
}

static enum form form_of(value expression)
{
    struct symbol *head = car(expression);
    enum form form = type_of(head) == SYMBOL ? head->form : NO_FORM;
    if (form != NO_FORM) {
        int count = length_of(cdr(expression));
        check_syntax(form, count >= forms[form].least && count <= forms[form].most);
    }
    return form;
}

value apply(value procedure, value arguments)
{
    if (type_of(procedure) == BUILTIN) {
        struct builtin *builtin = procedure;
        check_count(builtin->name, arguments, builtin->least, builtin->most);
        return builtin->function(arguments);
    }
    struct closure *closure = expect(CLOSURE, procedure);
    value environment = call_environment("the procedure", closure, arguments);
    return eval(eval_all_but_last(closure->body, environment), environment);
}

// A tail call takes the place of the call before it.
static void enter(struct call *call, const char *name)
{
    if (!call->name)
        call->line = context.line;
    call->name = name;
    context.call = call;
}

static value eval_with_tail_calls(struct pair *source, value environment, struct call *call)
{
    for (;;) {
        context.line = source->line;
        value expression = source->car;
        if (type_of(expression) == SYMBOL)
            return binding_of(expression, environment)->cdr;
        if (type_of(expression) != PAIR)
            return expression;

        check_stack();
        value operands = cdr(expression);
        enum form form = form_of(expression);
        switch (form) {
        case QUOTE:
            return car(operands);
        case DEFINE:
            return eval_define(operands, environment);
        case LAMBDA:
            return new_closure(form, car(operands), cdr(operands), environment);
        case SET:
            check_syntax(form, type_of(car(operands)) == SYMBOL);
            store(&binding_of(car(operands), environment)->cdr, eval(cdr(operands), environment));
            return NULL;
        case IF:
            source = is_true(eval(operands, environment)) ? cdr(operands) : cdr(cdr(operands));
            if (!source)
                return NULL;
            break;
        case LET:
            environment = let_environment(car(operands), environment);
            source = eval_all_but_last(cdr(operands), environment);
            break;
        case BEGIN:
            source = eval_all_but_last(operands, environment);
            break;
        case AND:
        case OR:
            for (source = operands; source->cdr; source = source->cdr) {
                value result = eval(source, environment);
                if (is_true(result) == (form == OR))
                    return result;
            }
            break;
        case NO_FORM: {
            value procedure = eval(expression, environment);
            value arguments = eval_each(operands, environment);
            if (type_of(procedure) != CLOSURE)
                return apply(procedure, arguments);
            struct symbol *head = car(expression);
            const char *name = type_of(head) == SYMBOL ? head->name : "the procedure";
            environment = call_environment(name, procedure, arguments);
            enter(call, name);
            source = eval_all_but_last(((struct closure *)procedure)->body, environment);
        }
        }
    }
}

value eval(struct pair *source, value environment)
{
    int callers_line = context.line;
    struct call call = {.outer = context.call};
    value result = eval_with_tail_calls(source, environment, &call);
    context.call = call.outer;
    context.line = callers_line;
    return result;
}
