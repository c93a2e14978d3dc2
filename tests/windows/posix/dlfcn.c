#include "dlfcn.h"

#include <stdio.h>
#include <windows.h>

void *__emutls_get_address(void *control);

void *dlopen(const char *path, int flags)
{
    (void)flags;
    return LoadLibraryA(path);
}

void *dlsym(void *module, const char *name)
{
    char emulated[128];
    snprintf(emulated, sizeof emulated, "__emutls_v.%s", name);
    void *control = (void *)GetProcAddress(module, emulated);
    return control ? __emutls_get_address(control) : (void *)GetProcAddress(module, name);
}

int dlclose(void *module)
{
    return !FreeLibrary(module);
}

const char *dlerror(void)
{
    static char text[32];
    snprintf(text, sizeof text, "error %lu", GetLastError());
    return text;
}
