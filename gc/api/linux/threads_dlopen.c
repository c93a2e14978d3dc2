// By itself, so that a static link warns about dlopen only if the program uses it.
#include <gc.h>

void *GC_dlopen(const char *path, int flags)
{
    return dlopen(path, flags);
}
