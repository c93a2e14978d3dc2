// A bad or double free ends the process with a message that says which it was.
// cc: gcc -fno-builtin -Wl,--no-as-needed,--undefined=malloc -ltamis-malloc
// needs: fork
#include "blocks.h"

#include <gc/tamis_pool.h>
#include <sys/mman.h>
#include <sys/resource.h>

static void (*volatile release)(void *) = free; // Out of sight of the compiler's own checks.

static void resize(void *block)
{
    free(realloc(block, 24));
}

static void expect(void (*misuse)(void *), void *argument, const char *message)
{
    int ends[2];
    CHECK(pipe(ends) == 0, "pipe failed");
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(ends[1], STDERR_FILENO);
        misuse(argument);
        _exit(0);
    }
    close(ends[1]);
    char said[256] = "";
    int status = 0;
    CHECK(read(ends[0], said, sizeof said - 1) > 0 && strstr(said, message),
          "expected '%s', and got '%s'", message, said);
    CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT,
          "it did not abort after '%s'", said);
    close(ends[0]);
}

static void free_twice(void *block)
{
    release(block);
    release(block);
}

static void resize_freed(void *block)
{
    release(block);
    resize(block);
}

// The first time is by a thread that has gone, and many other frees come between.
static void free_twice_far_apart(void *block)
{
    enum { OTHERS = 1000 };
    void *others[OTHERS];
    for (size_t i = 0; i < OTHERS; i++)
        others[i] = must(malloc(sorts_of_size[0]));
    join(start((void *(*)(void *))(void (*)(void))release, (intptr_t)block));
    for (size_t i = 0; i < OTHERS; i++)
        free(others[i]);
    release(block);
}

int main(void)
{
    for (size_t i = 0; i < SORTS; i++) {
        char *block = must(malloc(sorts_of_size[i]));
        expect(free_twice, block, "double free");
        expect(resize_freed, block, "realloc(0x");
        expect(free_twice_far_apart, block, "double free");
        expect(release, block + 16, "16 bytes into the block");
        expect(release, block + 1, "invalid pointer");
        expect(resize, block + sorts_of_size[i] - 16, "bytes into the block");
        free(block);
    }
    static char variable[64];
    char local[64];
    expect(release, variable, "invalid pointer");
    expect(release, local, "invalid pointer");
    expect(release, (void *)4096, "invalid pointer");
    expect(release, MAP_FAILED, "invalid pointer");
    expect(release, tamis_pool_alloc(32), "from tamis_pool_alloc");
    expect(release, tamis_pool_alloc(MIB), "from tamis_pool_alloc");
    expect(release, GC_malloc(32), "collected object");
    return pass();
}
