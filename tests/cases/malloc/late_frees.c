// A detached thread frees other threads' TLS tables after its last destructor, as it trims libc's
// cache of stacks. That leaves nothing behind, for the next thread on its stack or for good.
// cc: gcc -fno-builtin -Wl,--no-as-needed,--undefined=malloc -ltamis-malloc
// needs: glibc
#include "blocks.h"

#include <sys/syscall.h>
#include <tamis.h>

enum { CACHED = 20, ROUNDS = 20 };
// All that the cache holds.
#define LARGE_STACK (40 * MIB)

static void *note_id(void *id)
{
    __atomic_store_n((long *)id, syscall(SYS_gettid), __ATOMIC_RELEASE);
    return NULL;
}

static pthread_t start_with(size_t stack_bytes, int detach_state, long *id)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_attr_setdetachstate(&attributes, detach_state);
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes, note_id, id) == 0, "no thread");
    return thread;
}

static void trim_on_the_way_out(void)
{
    long id;
    pthread_t cached[CACHED];
    for (int i = 0; i < CACHED; i++)
        cached[i] = start_with(MIB / 4, PTHREAD_CREATE_JOINABLE, &id);
    for (int i = 0; i < CACHED; i++)
        join(cached[i]);
    id = 0;
    start_with(LARGE_STACK, PTHREAD_CREATE_DETACHED, &id);
    while (!__atomic_load_n(&id, __ATOMIC_ACQUIRE) || syscall(SYS_tgkill, getpid(), id, 0) == 0)
        usleep(100);
}

int main(void)
{
    trim_on_the_way_out();
    long id;
    join(start_with(LARGE_STACK, PTHREAD_CREATE_JOINABLE, &id));

    trim_on_the_way_out();
    size_t before = tamis_pool_used_bytes();
    for (int round = 0; round < ROUNDS; round++)
        trim_on_the_way_out();
    size_t after = tamis_pool_used_bytes();
    CHECK(after < before + 64 * 1024, "the pool grew from %zu to %zu bytes", before, after);
    return pass();
}
