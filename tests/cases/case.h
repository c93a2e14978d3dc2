// What every behaviour case includes. The cases use only <gc.h> and libc, so they run on Boehm too.
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#define GC_THREADS

#include "../support/system.h"
#include "../support/threads.h"

#include <signal.h>

// Every case ends with `return pass();`.
OUTLINE int pass(void)
{
    control();
    puts("ok");
    return 0;
}
