// winpthreads moves a thread's key values with realloc. They are roots even while the thread is
// stopped in there, with its descriptor pointing at the block that has been freed.
#include "places.h"

#include <malloc.h>

static pthread_key_t keys[HELD + 1];
static volatile DWORD pausing_thread;
static HANDLE has_paused, may_go_on;

// The linker sends the calls of the static winpthreads here.
void *__wrap_realloc(void *old, size_t bytes)
{
    void *volatile moved = malloc(bytes);
    size_t old_bytes = old ? _msize(old) : 0;
    if (old) {
        memcpy(moved, old, old_bytes < bytes ? old_bytes : bytes);
        explicit_bzero(old, old_bytes);
        free(old);
    }
    if (pausing_thread == GetCurrentThreadId()) {
        pausing_thread = 0;
        SignalObjectAndWait(has_paused, may_go_on, INFINITE, FALSE);
    }
    return moved;
}

static DWORD WINAPI grow_keys(void *b)
{
    for (size_t i = 0; i < HELD; i++)
        pthread_setspecific(keys[i], batch_object(b, i));
    scrub();
    pausing_thread = GetCurrentThreadId();
    pthread_setspecific(keys[HELD], keys);
    for (size_t i = 0; i < HELD; i++)
        check_object(b, i, pthread_getspecific(keys[i]));
    return 0;
}

int main(void)
{
    for (size_t i = 0; i <= HELD; i++)
        pthread_key_create(&keys[i], NULL);
    struct batch *b = batch_new("pthread keys that are moving", HELD);
    has_paused = CreateEventW(NULL, FALSE, FALSE, NULL);
    may_go_on = CreateEventW(NULL, FALSE, FALSE, NULL);
    HANDLE thread = CreateThread(NULL, 0, grow_keys, b, 0, NULL);
    await(has_paused);
    collect();
    SetEvent(may_go_on);
    finish(thread);
    check_reclaimed(b);
}
