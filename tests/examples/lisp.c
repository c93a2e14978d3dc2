#include "tests/support/process.h"

#include <criterion/criterion.h>
#include <sys/mman.h>

#define LISP BUILT("../examples/lisp/lisp")

TestSuite(lisp, .timeout = 120);

static const char *file_with(const char *text)
{
    static char path[64];
    int fd = memfd_create("source", 0);
    cr_assert_eq(write(fd, text, strlen(text)), (ssize_t)strlen(text));
    snprintf(path, sizeof path, "/dev/fd/%d", fd);
    return path;
}

static struct outcome type_in(const char *text)
{
    const char *lisp = LISP;
    return RUN("sh", "-c", "exec \"$0\" <\"$1\"", lisp, file_with(text));
}

static void expect_error(const char *text, const char *message)
{
    struct outcome got = RUN(LISP, file_with(text));
    cr_expect_eq(got.status, 1, "%.60s", text);
    cr_expect(strstr(got.err, message), "expected %s, got %s", message, got.err);
}

Test(lisp, runs_the_tour)
{
    struct outcome got = RUN(LISP, SOURCE("../examples/lisp/tour.lisp"));
    cr_assert_str_empty(got.err);
    cr_assert_str_eq(got.out, "the counter is at 2\n"
                              "the numbers below 500000 add up to 124999750000\n"
                              "the threads found (45 4950 499500 49995000)\n"
                              "and their state is their own: #t\n"
                              "unused symbols are gone: #t\n"
                              "a used one is still itself: #t\n"
                              "entries of dead keys are gone: #t\n"
                              "those of live keys remain: (note-on (0)) and 99 more\n");
    cr_assert_eq(got.status, 0);
}

Test(lisp, tail_calls_run_in_a_small_heap)
{
    const char *file = file_with("(define (even? n) (or (= n 0) (odd? (- n 1))))"
                                 "(define (odd? n) (and (< 0 n) (let ((m (- n 1))) (even? m))))"
                                 "(print (even? 1000000))");
    struct outcome got = RUN("GC_MAXIMUM_HEAP_SIZE=16m", LISP, file);
    cr_assert_str_eq(got.out, "#t\n", "%s", got.err);
}

Test(lisp, threads_agree_on_symbols_that_come_and_go)
{
    struct outcome got =
        type_in("(define (name n) (string->symbol (string-append \"s\" (number->string (remainder "
                "n 999)))))"
                "(define (same? n) (or (= n 0) (and (eq? (name n) (name n)) (same? (- n 1)))))"
                "(define threads (list (spawn same? 50000) (spawn same? 50000)))"
                "(list (same? 50000) (join (car threads)) (join (car (cdr threads))))");
    cr_assert_str_eq(got.out, "(#t #t #t)\n", "%s", got.err);
}

Test(lisp, the_prompt_prints_values_and_goes_on_after_errors)
{
    struct outcome got = type_in("(define x 6)\n(car x)\n) (ignored)\n(* x\n 7)\ny\n"
                                 "(cons \"a\\n\" 'b)");
    cr_assert_str_eq(got.out, "42\n(\"a\\n\" . b)\n");
    cr_assert_str_eq(got.err, "stdin:2: expected a pair, got 6\n"
                              "stdin:3: unexpected )\n"
                              "stdin:6: y is not defined\n");
    cr_assert_eq(got.status, 1);
}

Test(lisp, reads_a_file_saved_on_windows)
{
    struct outcome got = RUN(LISP, file_with("\xEF\xBB\xBF; note\r\n(print 'a\r\n 1)\r\n"));
    cr_assert_str_eq(got.out, "a1\n", "%s", got.err);
}

Test(lisp, errors_name_the_line_and_the_cause)
{
    expect_error("\n(print\n (+ 1 2)\n", ":2: the input ends inside the list that starts here");
    expect_error("1\n\"abc\n\n", ":2: the input ends inside the string");
    expect_error("'", ":1: the input ends inside the quotation");
    expect_error("\n\x1b[2J", ":2: unexpected control character 0x1b");
    expect_error("\"\\q\"", ":1: unknown escape");
    expect_error("1.5", ":1: 1.5 is not an integer");
    expect_error("99999999999999999999", "is not an integer of 63 bits");
    expect_error("(* 4611686018427387903 2)", ":1: integer overflow");
    expect_error("(quotient 1\n 0)", ":1: division by zero");
    expect_error("(list 1\n 2\n oops)", ":3: oops is not defined");
    expect_error("(define (f x)\n (+ x 1))\n(f \"a\")", ":2: expected an integer, got \"a\"");
    expect_error("(define (f x) x)\n(f 1 2)", ":2: f takes 1 argument, not 2");
    expect_error("(-)", ":1: - takes at least 1 argument, not 0");
    expect_error("(3 4)", ":1: expected a procedure, got 3");
    expect_error("(if)", ":1: bad if: expected (if test then [else])");
    expect_error("(let (x) x)", ":1: bad let");
    expect_error("(lambda (1) 1)", ":1: bad lambda");
    expect_error("(table-set! (make-weak-table) 1 2)", ":1: 1 cannot be a weak key");
    expect_error("(join (spawn (lambda ()\n (error 'lost))))", ":2: error: lost");
}

Test(lisp, too_much_depth_is_an_error)
{
    const char *message = "recursion or nesting is too deep";
    expect_error("(define (f n) (+ 1 (f n)))\n(f 0)", message);
    expect_error("(define (f n) (+ 1 (f n)))\n(join (spawn f 0))", message);
    expect_error("(define (nest n x) (if (= n 0) x (nest (- n 1) (list x))))\n"
                 "(print (nest 1000000 1))",
                 message);
    char *parentheses = calloc(4 * MIB + 1, 1);
    expect_error(memset(parentheses, '(', 4 * MIB), message);
    free(parentheses);
}

Test(lisp, running_out_of_memory_is_an_error)
{
    const char *file = file_with("(define (grow list) (grow (cons 1 list)))\n(grow '())");
    struct outcome got = RUN("GC_MAXIMUM_HEAP_SIZE=8m", LISP, file);
    cr_assert(got.status == 1 && strstr(got.err, ":1: out of memory"), "%s", got.err);
}

Test(lisp, says_why_it_cannot_read_a_file)
{
    cr_assert_str_eq(RUN(LISP, "absent.lisp").err,
                     "lisp: absent.lisp: No such file or directory\n");
    cr_assert_str_eq(RUN(LISP, "/").err, "lisp: /: Is a directory\n");
}
