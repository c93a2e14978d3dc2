// Says whether the variable of user.c is a root, and which runtime has it. It finds Tamis at run
// time, so that how it is linked is up to the build alone.
#include "tests/support/system.h"

#include <tamis.h>

enum { COUNT = 100 };

void *volatile *user_slots(void);

#define CALL(function) ((__typeof__(function) *)symbol(tamis, #function))

static void *tamis;
static GC_hidden_pointer links[COUNT];

OUTLINE void fill(void)
{
    for (size_t i = 0; i < COUNT; i++) {
        void *object = user_slots()[i] = CALL(GC_malloc)(32);
        links[i] = GC_HIDE_POINTER(object);
        CALL(GC_general_register_disappearing_link)((void **)&links[i], object);
    }
}

OUTLINE size_t count_survivors(void)
{
    CALL(GC_gcollect)();
    CALL(GC_gcollect)();
    size_t alive = 0;
    for (size_t i = 0; i < COUNT; i++)
        alive += links[i] != 0;
    return alive;
}

int main(int argc, char **argv)
{
    tamis = argc > 1 ? load(argv[1]) : RTLD_DEFAULT;
    CALL(GC_gcollect)(); // Before a lazy call is bound.
    fill();
    size_t held = count_survivors();
    for (size_t i = 0; i < COUNT; i++)
        user_slots()[i] = NULL;
    size_t dropped = count_survivors();
    printf("%s in %s\n",
           held < COUNT           ? "no root"
           : dropped < COUNT / 10 ? "root"
                                  : "not collected",
           CALL(tamis_pool_used_bytes)() > 0 ? "Tamis" : "another");
    return 0;
}
