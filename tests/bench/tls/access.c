// Time and memory of emulated TLS on Tamis and on libgcc. This program links neither: it loads the
// same module built against each, so that the two are timed in turn in one process.
#include "crew.h"
#include "variables.h"

#include <dlfcn.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { TAMIS, LIBGCC, RUNTIMES };
enum { ROUNDS = 25, CALLS = 500000, THREADS = 1000 };

static const struct variables *load(const char *path, const char *runtime)
{
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!module)
        require(0, dlerror());
    Dl_info found;
    require(dladdr(dlsym(module, "__emutls_get_address"), &found) &&
                strstr(found.dli_fname, runtime),
            "a module is bound to the wrong runtime");
    return dlsym(module, "variables");
}

static double time_access(const struct variables *module)
{
    double start = now_ns();
    for (int call = 0; call < CALLS; call++)
        module->increment();
    return (now_ns() - start) / CALLS / ACCESSES_PER_CALL;
}

static double resident_bytes(void)
{
    char text[256] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    require(file && fgets(text, sizeof text, file) && fclose(file) == 0, "cannot read statm");
    return strtod(strchr(text, ' '), NULL) * getpagesize();
}

static const struct variables *measured;

static void use_every_variable(size_t member)
{
    static const uintptr_t zeros[VARIABLES];
    (void)member;
    measured->assign_all(zeros);
}

static double bytes_per_variable(const struct variables *module)
{
    measured = module;
    double before = resident_bytes();
    crew_run(use_every_variable);
    return (resident_bytes() - before) / THREADS / VARIABLES;
}

int main(int argc, char **argv)
{
    require(argc == 3, "Usage: access MODULE_ON_TAMIS MODULE_ON_LIBGCC");
    const struct variables *modules[] = {load(argv[1], "libtamis"), load(argv[2], "libgcc_s")};

    double ns[] = {INFINITY, INFINITY}, bytes[RUNTIMES];
    for (int round = 0; round < ROUNDS; round++)
        for (int runtime = 0; runtime < RUNTIMES; runtime++)
            ns[runtime] = fmin(ns[runtime], time_access(modules[runtime]));
    crew_start(THREADS);
    for (int runtime = 0; runtime < RUNTIMES; runtime++)
        bytes[runtime] = bytes_per_variable(modules[runtime]);

    printf("Emulated TLS              Tamis   libgcc\n");
    printf("  ns per access          %6.2f   %6.2f   %.2fx as fast (best of %d)\n", ns[TAMIS],
           ns[LIBGCC], ns[LIBGCC] / ns[TAMIS], ROUNDS);
    printf("  bytes per word         %6.1f   %6.1f   %.2fx the memory (%d threads of %d words)\n",
           bytes[TAMIS], bytes[LIBGCC], bytes[TAMIS] / bytes[LIBGCC], THREADS, VARIABLES);
    return 0;
}
