#include "refuse.h"

#include "filter.h"
#include "tests/support/system_calls.h"

#include <limits.h>

static enum { NOTHING, LIBRARY, PROCESS } scope;
static int refused_call;
static int error;
static long first, last;
static long calls_made;
static bool refusing;

static int error_for_call(long number, long arguments[6])
{
    (void)arguments;
    if (number != refused_call || !__atomic_load_n(&refusing, __ATOMIC_RELAXED))
        return 0;
    long call = __atomic_add_fetch(&calls_made, 1, __ATOMIC_RELAXED);
    return call >= first && call <= last ? error : 0;
}

void refusal_configure(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "nothing") == 0)
        return;
    scope = argc == 6 && strcmp(argv[1], "library") == 0 ? LIBRARY : PROCESS;
    CHECK(scope == LIBRARY || (argc == 5 && strcmp(argv[1], "process") == 0), "see refuse.h");
    refused_call = (int)strtol(argv[2], NULL, 10);
    error = (int)strtol(argv[3], NULL, 10);
    first = strtol(argv[4], NULL, 10);
    last = scope == LIBRARY ? strtol(argv[5], NULL, 10) : 0;
}

void refusal_begin_round(int round)
{
    // Shows a tracer where the subject's own preparations end.
    if (round == 0)
        getppid();
    if (scope == PROCESS && round == first)
        install_filter(&refused_call, 1, UINT_MAX, SECCOMP_RET_ERRNO | (unsigned)error);
    __atomic_store_n(&refusing, scope == LIBRARY, __ATOMIC_RELAXED);
}

bool refusal_end(void)
{
    __atomic_store_n(&refusing, false, __ATOMIC_RELAXED);
    return scope != LIBRARY || __atomic_load_n(&calls_made, __ATOMIC_RELAXED) >= first;
}

bool refusal_can_end(void)
{
    return scope != PROCESS;
}
