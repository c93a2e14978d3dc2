// An owner's finalizer finds its stack intact: what the stack holds has not been finalized.
// needs: makecontext
#include "case.h"

#include <tamis.h>
#include <ucontext.h>

struct generator {
    tamis_stack *stack;
    ucontext_t *context;
};

static ucontext_t resumer;
static struct generator *starting;
static int unwound, found_closed;

static void swap(void *from, void *to)
{
    swapcontext(from, to);
}

static void close_file(void *file, void *unused)
{
    (void)unused;
    *(int *)file = -1;
}

static int *next_file;

static void body(void)
{
    ucontext_t *context = starting->context;
    int *volatile file = next_file;
    starting = NULL;
    next_file = NULL;
    tamis_stack_switch(NULL, swap, context, &resumer);
    found_closed += *file == -1; // Its clean-up would flush the file.
    unwound++;
    tamis_stack_switch(NULL, swap, context, &resumer);
}

static void unwind(void *owner, void *unused)
{
    struct generator *generator = owner;
    (void)unused;
    tamis_stack_switch(generator->stack, swap, &resumer, generator->context);
}

OUTLINE void abandon_generator(void)
{
    next_file = GC_MALLOC_ATOMIC(sizeof *next_file);
    *next_file = 3;
    GC_REGISTER_FINALIZER(next_file, close_file, NULL, NULL, NULL);
    struct generator *generator = starting = GC_NEW(struct generator);
    generator->stack = tamis_stack_new(64 * 1024, generator);
    generator->context = malloc(sizeof resumer);
    getcontext(generator->context);
    generator->context->uc_stack = (stack_t){.ss_sp = tamis_stack_base(generator->stack),
                                             .ss_size = tamis_stack_size(generator->stack)};
    makecontext(generator->context, body, 0);
    GC_REGISTER_FINALIZER(generator, unwind, NULL, NULL, NULL); // Ordered, as is the file's.
    tamis_stack_switch(generator->stack, swap, &resumer, generator->context);
}

int main(void)
{
    GC_INIT();
    for (int i = 0; i < HELD; i++)
        abandon_generator();
    collect();
    CHECK(unwound > HELD / 2, "only %d generators were finalized", unwound);
    CHECK(found_closed == 0, "%d of %d found their file finalized first", found_closed, unwound);
    return pass();
}
