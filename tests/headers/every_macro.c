// Includes every C header and expands every macro, as C or as C++. It passes by compiling.
#include <gc.h>
#include <gc/gc_backptr.h>
#include <gc/gc_disclaim.h>
#include <gc/gc_gcj.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>
#include <gc/javaxfc.h>
#include <tamis.h>

struct pair {
    long number;
    struct pair *next;
};

void *volatile sink;

void allocate(void)
{
    GC_INIT();
    sink = GC_MALLOC(1);
    sink = GC_MALLOC_ATOMIC(1);
    sink = GC_MALLOC_UNCOLLECTABLE(1);
    sink = GC_MALLOC_ATOMIC_UNCOLLECTABLE(1);
    sink = GC_MALLOC_IGNORE_OFF_PAGE(1);
    sink = GC_MALLOC_ATOMIC_IGNORE_OFF_PAGE(1);
    sink = GC_MALLOC_STUBBORN(1);
    sink = GC_STRDUP("text");
    sink = GC_STRNDUP("text", 2);
    sink = GC_REALLOC(sink, 2);
    sink = GC_NEW(struct pair);
    sink = GC_NEW_ATOMIC(long);
    sink = GC_NEW_UNCOLLECTABLE(struct pair);
    sink = GC_NEW_STUBBORN(struct pair);
    sink = GC_GENERIC_OR_SPECIAL_MALLOC(1, GC_I_NORMAL);
    sink = GC_GCJ_MALLOC(8, sink);
    sink = GC_GCJ_MALLOC_IGNORE_OFF_PAGE(8, sink);
    sink = GC_GENERIC_MALLOC(1, GC_I_NORMAL);
    sink = GC_NEW_ARRAY(struct pair, 2);
    sink = GC_NEW_ATOMIC_ARRAY(long, 2);
    sink = GC_NEW_UNCOLLECTABLE_ARRAY(struct pair, GC_PTRS_TO_WHOLE_GRANULES(3));
    sink = GC_REALLOCF(sink, 2);
    GC_FREEZERO(sink, 1);
    GC_FREEZEROALL(sink);
    GC_FREE(sink);
}

#ifdef GC_REQUIRE_WCSDUP
void copy_wide_text(void)
{
    sink = GC_WCSDUP(L"text");
}
#endif

void allocate_typed(void)
{
    GC_word bitmap[GC_BITMAP_SIZE(struct pair)] = {0};
    GC_set_bit(bitmap, GC_WORD_OFFSET(struct pair, next));
    GC_descr layout = GC_make_descriptor(bitmap, GC_WORD_LEN(struct pair) + GC_get_bit(bitmap, 0));
    sink = GC_MALLOC_EXPLICITLY_TYPED(sizeof(struct pair), layout);
    sink = GC_MALLOC_EXPLICITLY_TYPED_IGNORE_OFF_PAGE(
        GC_SIZEOF_IN_PTRS(struct pair) + GC_OFFSETOF_IN_PTRS(struct pair, next), layout);
    sink = GC_CALLOC_EXPLICITLY_TYPED(2, sizeof(struct pair), layout);
}

void allocate_inline(void **lists, void *object)
{
    GC_MALLOC_WORDS(object, 3, lists);
    GC_CONS(object, object, sink, lists);
    GC_MALLOC_ATOMIC_WORDS(object, 3, lists);
    sink = object;
}

void watch(void *object, GC_finalization_proc finalizer, void **link)
{
    GC_REGISTER_FINALIZER(object, finalizer, NULL, NULL, NULL);
    GC_REGISTER_FINALIZER_IGNORE_SELF(object, finalizer, NULL, NULL, NULL);
    GC_REGISTER_FINALIZER_NO_ORDER(object, finalizer, NULL, NULL, NULL);
    GC_REGISTER_FINALIZER_UNREACHABLE(object, finalizer, NULL, NULL, NULL);
    GC_GENERAL_REGISTER_DISAPPEARING_LINK(link, object);
    GC_REGISTER_LONG_LINK(link, object);
    GC_GENERAL_REGISTER_DISAPPEARING_LINK_SAFE(link, object);
    GC_REGISTER_LONG_LINK_SAFE(link, object);
    GC_TOGGLEREF_ADD(object, GC_ADDR_LT(object, sink));
    sink = GC_REVEAL_NZ_POINTER(GC_HIDE_NZ_POINTER(object));
    GC_REGISTER_DISPLACEMENT(1);
    sink = GC_REVEAL_POINTER(GC_HIDE_POINTER(object));
    GC_reachable_here(object);
}

void store(struct pair *pair)
{
    sink = GC_PTR_ADD(pair, 1);
    sink = GC_PRE_INCR(pair, 2);
    sink = GC_POST_INCR(pair);
    sink = GC_POST_DECR(pair);
    GC_CHANGE_STUBBORN(pair);
    GC_PTR_STORE(&pair->next, pair);
    GC_PTR_STORE_AND_DIRTY(&pair->next, GC_NEXT(pair));
    GC_END_STUBBORN_CHANGE(pair);
}

struct GC_ms_entry *mark(GC_word *base, struct GC_ms_entry *top, struct GC_ms_entry *limit)
{
    void **field = (void **)GC_USR_PTR_FROM_BASE(base);
    return GC_MARK_AND_PUSH(*field, top, limit, field);
}
