#include "holders.h"

#include "tests/support/batch.h"
#include "tests/support/process.h"

#include <gc/gc_backptr.h>
#include <gc/gc_mark.h>
#include <tamis.h>

#include <criterion/criterion.h>
#include <fnmatch.h>

TestSuite(why_alive, .timeout = 60);

struct link {
    struct link *next;
    struct link *shortcut;
};

static const struct holder *holder;
static struct link *volatile chain;

static void ask_of_inner_object(void)
{
    GC_hidden_pointer object = give_object_to(holder);
    // Without the outer object's address, which would be a root here.
    char *volatile field = (char *)~(object - 4096);
    __asm__ volatile("" : : : "memory");
    long length = tamis_why_alive(*(void **)(field - 4096 + 2 * sizeof(void *)));
    CHECK(length >= 2, "a path of %ld objects", length);
}

Test(why_alive, names_every_sort_of_root)
{
    for (holder = holders; holder < holders + holder_count; holder++) {
        struct outcome got = run_function(ask_of_inner_object);
        cr_expect(got.status == 0 && fnmatch(holder->explanation, got.err, 0) == 0 &&
                      strstr(got.err, "(96 bytes), from offset 16\n"),
                  "%s: %s", holder->name, got.err);
    }
}

// Returns the last link.
OUTLINE struct link *make_chain(size_t length)
{
    struct link *last = chain = GC_malloc(sizeof *last);
    while (--length)
        last = last->next = GC_malloc(sizeof *last);
    return last;
}

static void ask_along_chain(void)
{
    struct link *volatile last = make_chain(100000);
    scrub();
    CHECK(tamis_why_alive(&last->shortcut) == 100000, "not the whole chain");
    chain->next->shortcut = last;
    scrub();
    CHECK(tamis_why_alive(last) == 3, "not the shortcut");
    chain = NULL;
    GC_word collections = GC_get_gc_no();
    CHECK(tamis_why_alive(last) == 0, "the question was the answer");
    CHECK(GC_get_gc_no() == collections && GC_base(last) == last, "asking collected");
    CHECK(tamis_why_alive(&collections) == -1 && tamis_why_alive(NULL) == -1, "no object");
}

Test(why_alive, finds_a_shortest_path_and_never_its_own_argument)
{
    struct outcome got = run_function(ask_along_chain);
    cr_assert_eq(got.status, 0, "%s", got.err);
    cr_assert(strstr(got.err, "-> 99998 times: an object (32 bytes), from offset 0\n"), "%s",
              got.err);
    cr_assert(strstr(got.err, "nothing keeps 0x"), "%s", got.err);
    cr_assert(strstr(got.err, "points to no allocated object"), "%s", got.err);
}

static void ask_of_local(void)
{
    struct link *volatile local = GC_malloc(sizeof *local);
    local->next = GC_malloc(sizeof *local);
    CHECK(tamis_why_alive(local->next) == 2, "the caller's stack was left out");
}

Test(why_alive, follows_the_callers_other_variables)
{
    struct outcome got = run_function(ask_of_local);
    cr_assert(got.status == 0 && strstr(got.err, "the stack of thread"), "%s", got.err);
}

static void follow_back_pointers(void)
{
    struct link *volatile last = make_chain(2);
    scrub();
    void *base;
    size_t offset;
    CHECK(GC_get_back_ptr_info(last, &base, &offset) == GC_REFD_FROM_HEAP && base == chain &&
              offset == offsetof(struct link, next),
          "not held by the first link");
    CHECK(GC_get_back_ptr_info(chain, &base, &offset) == GC_REFD_FROM_ROOT && base == &chain,
          "not held by the variable");
    CHECK(GC_get_back_ptr_info(GC_malloc(16), &base, &offset) == GC_UNREFERENCED, "held");
    for (int i = 0; i < 100; i++) {
        CHECK(GC_base(GC_generate_random_valid_address()), "an address in no object");
        CHECK(GC_generate_random_heap_address() < GC_greatest_plausible_heap_addr, "outside");
    }
    GC_print_backtrace(last);
    GC_generate_random_backtrace();
}

Test(why_alive, answers_boehms_calls_too)
{
    struct outcome got = run_function(follow_back_pointers);
    cr_assert(got.status == 0 && strstr(got.err, "is kept alive by"), "%s", got.err);
}

Test(why_alive, can_be_called_from_gdb)
{
    if (RUN("gdb", "--version").status != 0)
        cr_skip_test("there is no gdb");
    const char *subject = BUILT("inspect/subject");
    struct outcome got =
        RUN("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "break all_done",
            "-ex", "run", "-ex", "print (long)tamis_why_alive(kept[1])", "-ex", "continue",
            "--args", subject, "threads");
    if (strstr(got.err, "ptrace"))
        cr_skip_test("gdb may not trace here");
    cr_assert(strstr(got.err, "the static variable kept+0 in"), "%s%s", got.out, got.err);
    cr_assert(strstr(got.out, "$1 = 2") && strstr(got.out, "exited normally"), "%s", got.out);
}
