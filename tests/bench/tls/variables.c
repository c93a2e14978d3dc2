#include "variables.h"

#include "../../emutls/many.h"

#define DEFINE(name) static __thread volatile uintptr_t name;
THOUSAND(DEFINE, v)

static void increment(void)
{
    v000++, v001++, v002++, v003++, v004++, v005++, v006++, v007++;
}

static void assign_all(const uintptr_t values[VARIABLES])
{
#define ASSIGN(name) name = *values++;
    THOUSAND(ASSIGN, v)
}

const struct variables variables = {increment, assign_all};
