// A host such as Go runs its threads on small stacks inside its own large heap. A thread that never
// uses the collector does not make that whole heap a root.
// needs: makecontext
#define GC_NO_THREAD_REDIRECTS
#include "case.h"
#include <sys/mman.h>
#include <ucontext.h>

static volatile int running;
static void goroutine(void)
{
    for (running = 1;;)
        pause();
}
static void *host(void *heap)
{
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = heap;
    context.uc_stack.ss_size = 64 * 1024;
    makecontext(&context, goroutine, 0);
    setcontext(&context);
    return NULL;
}

int main(void)
{
    GC_INIT();
    size_t bytes = 16 * MIB;
    char *heap = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(heap != MAP_FAILED, "mmap failed");
    memset(heap, 1, bytes);
    start(host, (intptr_t)heap);
    while (!running)
        usleep(1000);
    check_reclaimed(hold("the host's heap", (slot *)(heap + bytes / 2), HELD));
    return pass();
}
