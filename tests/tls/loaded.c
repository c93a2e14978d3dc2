// Exercises the holder in a module: `loaded MODULE unload` or `loaded MODULE keep`.
#include "exercise.h"
#include "tests/support/system.h"

static const char *path;
static void *module;

static const struct holder *load_holder(void)
{
    module = load(path);
    return symbol(module, "holder");
}

static void unload(void)
{
    CHECK(dlclose(module) == 0 && !dlopen(path, RTLD_NOW | RTLD_NOLOAD), "the module stays loaded");
}

int main(int argc, char **argv)
{
    CHECK(argc == 3, "usage: loaded MODULE unload|keep");
    path = argv[1];
    exercise(load_holder, strcmp(argv[2], "unload") == 0 ? unload : NULL);
    return 0;
}
