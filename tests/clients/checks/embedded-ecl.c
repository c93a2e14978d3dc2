// Embeds ECL, and holds Lisp values where only Tamis looks: in TLS.
#include <ecl/ecl.h>
#include <tamis.h>

#include <stdio.h>

static _Thread_local volatile cl_object in_tls;

static cl_object evaluate(const char *source)
{
    return cl_eval(c_string_to_object(source));
}

static cl_object squares(cl_object count)
{
    cl_object list = ECL_NIL;
    for (cl_fixnum i = ecl_fixnum(count); i > 0; i--)
        list = ecl_cons(ecl_make_fixnum(i * i), list);
    return list;
}

int main(int argc, char **argv)
{
    cl_boot(argc, argv);
    ecl_def_c_function(c_string_to_object("squares"), (cl_objectfn_fixed)squares, 1);
    evaluate("(defvar *finalized* 0)");
    in_tls = evaluate("(mapcar (lambda (n) (expt n 9)) (squares 1000))");
    evaluate("(dotimes (i 10000)"
             "  (ext:set-finalizer (make-array 3) (lambda (x) (declare (ignore x))"
             "                                      (incf *finalized*))))");
    cl_object sum = evaluate("(loop for n below 3000 sum (reduce #'+ (squares n)))");
    evaluate("(ext:gc t)");

    struct tamis_block block;
    printf("%ld %s %s %s\n", (long)ecl_fixnum(sum),
           ecl_equal(ecl_nth(999, in_tls), evaluate("(expt 10 54)")) ? "intact" : "overwritten",
           ecl_fixnum(evaluate("*finalized*")) > 5000 ? "finalized" : "kept",
           tamis_block_of(in_tls, &block) && GC_get_gc_no() > 3 ? "collected" : "foreign");
    cl_shutdown();
    return 0;
}
