// Embeds Guile, and holds Scheme values where only Tamis looks: in TLS.
#include <libguile.h>
#include <libguile/bdw-gc.h>
#include <tamis.h>

#include <stdio.h>

enum { HANDLES = 10000 };

static _Thread_local volatile SCM in_tls;
static int finalized;

static void count_finalized(SCM handle)
{
    (void)handle;
    __atomic_fetch_add(&finalized, 1, __ATOMIC_RELAXED);
}

static SCM squares(SCM count)
{
    SCM list = SCM_EOL;
    for (long i = scm_to_long(count); i > 0; i--)
        list = scm_cons(scm_from_long(i * i), list);
    return list;
}

static void *run(void *unused)
{
    scm_c_define_gsubr("squares", 1, 0, 0, (scm_t_subr)squares);
    in_tls = scm_c_eval_string("(map number->string (squares 1000))");
    SCM type =
        scm_make_foreign_object_type(scm_from_utf8_symbol("handle"), SCM_EOL, count_finalized);
    for (int i = 0; i < HANDLES; i++)
        scm_make_foreign_object_0(type);
    SCM sum = scm_c_eval_string("(apply + (map (lambda (n) (apply + (squares n))) (iota 3000)))");
    scm_gc();
    scm_run_finalizers();

    struct tamis_block block;
    SCM last = scm_list_ref(in_tls, scm_from_int(999));
    printf("%ld %s %s %s\n", scm_to_long(sum), scm_to_utf8_string(last),
           finalized > HANDLES / 2 ? "finalized" : "kept",
           tamis_block_of(SCM2PTR(in_tls), &block) && GC_get_gc_no() > 3 ? "collected" : "foreign");
    return unused;
}

int main(void)
{
    scm_with_guile(run, NULL);
    return 0;
}
