// No callback is called on a thread that the program did not start, even once it has gone idle with
// a large heap.
// needs: fork kernel
#include "case.h"

#include <gc/gc_disclaim.h>
#include <gc/gc_mark.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { CALLBACKS = 5, BLOCKS = 384, BLOCK_BYTES = 128 * 1024 };

static pthread_t main_thread;
static slot blocks[BLOCKS];
static volatile int calls;

static void check_thread(void)
{
    CHECK(pthread_equal(pthread_self(), main_thread), "called on a thread of the collector's");
    calls++;
}

static GC_ToggleRefStatus on_toggle(void *object)
{
    (void)object;
    check_thread();
    return GC_TOGGLE_REF_WEAK;
}

static void on_object(void *object)
{
    (void)object;
    check_thread();
}

static void finalize(void *object, void *data)
{
    (void)data;
    on_object(object);
}

static void correct(void **sp, void *thread)
{
    (void)sp, (void)thread;
    check_thread();
}

static int filter(const char *module, void *begin, size_t bytes)
{
    (void)module, (void)begin, (void)bytes;
    check_thread();
    return 1;
}

OUTLINE void install(int callback)
{
    static const struct GC_finalizer_closure closure = {finalize, NULL};
    switch (callback) {
    case 0:
        GC_set_toggleref_func(on_toggle);
        GC_toggleref_add((void *)blocks[0], 1);
        break;
    case 1:
        GC_set_await_finalize_proc(on_object);
        for (int i = 0; i < HELD; i++)
            GC_REGISTER_FINALIZER(GC_MALLOC(16), finalize, NULL, NULL, NULL);
        break;
    case 2:
        GC_init_finalized_malloc();
        for (int i = 0; i < HELD; i++)
            GC_finalized_malloc(16, &closure);
        break;
    case 3:
        GC_set_sp_corrector(correct);
        break;
    default:
        GC_register_has_static_roots_callback(filter);
    }
}

static void go_idle_with(int callback)
{
    main_thread = pthread_self();
    GC_INIT();
    GC_allow_register_threads();
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = memset(GC_MALLOC_ATOMIC(BLOCK_BYTES), 1, BLOCK_BYTES);
    install(callback);
    scrub();
    // The directory has a link for each thread, and two more.
    for (struct stat tasks; stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3;)
        usleep(100000);
    collect();
    CHECK(calls > 0, "callback %d was never called", callback);
}

int main(void)
{
    for (int callback = 0; callback < CALLBACKS; callback++) {
        if (fork() == 0) {
            go_idle_with(callback);
            _exit(0);
        }
    }
    for (int i = 0, status = -1; i < CALLBACKS; i++)
        CHECK(wait(&status) > 0 && status == 0, "a child ended with status %#x", status);
    return pass();
}
