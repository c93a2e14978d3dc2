// Loading modules under the names that the shared tests use. See dlfcn.c.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

enum { RTLD_NOW };

void *dlopen(const char *path, int flags);
// For a thread-local variable, gives the calling thread's instance, as on Linux.
void *dlsym(void *module, const char *name);
int dlclose(void *module);
const char *dlerror(void);

#ifdef __cplusplus
}
#endif
