// Takes each source of roots away in turn, by wrapping the library's own calls at link time, and
// checks that the object which depends on it is then lost. So no test here passes by luck.
#include "holders.h"

#include "gc/heap/pool.h"
#include "roots/roots.h"
#include "tests/support/batch.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>

enum { NOTHING = -1 };

static int removed = NOTHING;
static const struct holder *holder;
static tam_root_visitor *collectors_visitor;

// Defines a stand-in for a function that does nothing if its source is removed.
#define REMOVABLE(name, source, parameters, arguments)                                             \
    void __real_##name parameters;                                                                 \
    void __wrap_##name parameters                                                                  \
    {                                                                                              \
        if (removed != (source))                                                                   \
            __real_##name arguments;                                                               \
    }

REMOVABLE(tam_pool_visit, TAM_ROOT_POOL, (tam_pool_visitor visit, void *context), (visit, context))
REMOVABLE(tam_mark_heap_roots, FROM_HEAP, (void), ())
REMOVABLE(tam_finalizers_mark_roots, FROM_FINALIZERS, (bool unsettled_only), (unsettled_only))
REMOVABLE(tam_toggles_mark_strong, FROM_TOGGLES, (void), ())
REMOVABLE(tam_ephemerons_await, FROM_EPHEMERONS, (void), ())
REMOVABLE(tam_root_scan_client_range, FROM_CALLBACK,
          (const void *begin, const void *end, bool eagerly), (begin, end, eagerly))

static void filter(const struct tam_root *root, void *context)
{
    if (removed != (root->owner ? FROM_OWNED : (int)root->sort))
        collectors_visitor(root, context);
}

bool __real_tam_roots_visit(tam_root_visitor *visit, void *context);

bool __wrap_tam_roots_visit(tam_root_visitor *visit, void *context)
{
    collectors_visitor = visit;
    return __real_tam_roots_visit(filter, context);
}

OUTLINE GC_hidden_pointer *watch(GC_hidden_pointer object)
{
    GC_hidden_pointer *link = malloc(sizeof *link);
    *link = object;
    GC_general_register_disappearing_link((void **)link, GC_REVEAL_POINTER(object));
    return link;
}

static void check_survival(void)
{
    const GC_hidden_pointer *link = watch(give_object_to(holder));
    scrub();
    GC_gcollect();
    CHECK(*link, "lost");
}

Test(removal, loses_an_object_exactly_when_its_source_of_roots_is_gone, .timeout = 60)
{
    for (holder = holders; holder < holders + holder_count; holder++) {
        removed = NOTHING;
        struct outcome got = run_function(check_survival);
        cr_expect_eq(got.status, 0, "%s: %s", holder->name, got.err);
        removed = holder->source;
        cr_expect_str_eq(run_function(check_survival).err, "lost\n", "%s: kept", holder->name);
    }
}
