// Loads the plugins that its arguments name, lets idle threads call each once, and then allocates.
#define GC_NO_THREAD_REDIRECTS // The idle threads never use the heap.
#include "../../workloads/tree.h"

#include <dlfcn.h>

enum { MOST_PLUGINS = 400, THREADS = 200, TREES = 6000 };

static long (*plugins[MOST_PLUGINS])(void);
static int plugin_count;
static pthread_barrier_t barrier;

static void *idle(void *unused)
{
    for (int i = 0; i < plugin_count; i++)
        plugins[i]();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

int main(int argc, char **argv)
{
    GC_INIT();
    for (int i = 1; i < argc && plugin_count < MOST_PLUGINS; i++)
        plugins[plugin_count++] = dlsym(dlopen(argv[i], RTLD_NOW), "plugin");
    static pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, idle, NULL);
    pthread_barrier_wait(&barrier);
    uint64_t total = 0;
    for (int i = 0; i < TREES; i++)
        total += tree_count(tree_new(10));
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return report(total);
}
