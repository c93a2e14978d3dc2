// A program with one thread may use the heap in the child of a bare fork, even while the
// collector's own thread is collecting its idle heap and giving it back. Its sleeps are not cut
// short by that.
// needs: fork glibc kernel
#include "case.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

enum { LIVE_NODES = 1 << 20, GARBAGE = 1024, GARBAGE_BYTES = 128 * 1024, MOST_CHILDREN = 40 };

static slot list;
static slot garbage[GARBAGE];

static void use_heap(void)
{
    alarm(60);
    size_t count = 0;
    GC_gcollect();
    churn();
    for (slot *node = list; node; node = *node)
        count++;
    CHECK(count == LIVE_NODES, "the list has %zu nodes", count);
    control();
}

// The child waits for the pipe to close, so as not to take the processor from the parent's work.
static void start_child(const int gate[2])
{
    // Unlike fork, this runs no handlers.
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    CHECK(child >= 0, "clone: %s", strerror(errno));
    if (child > 0)
        return;
    char byte;
    CHECK(close(gate[1]) == 0 && read(gate[0], &byte, 1) == 0, "the pipe failed");
    use_heap();
    _exit(0);
}

static long cpu_us(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static long others_cpu_us(void)
{
    return cpu_us(CLOCK_PROCESS_CPUTIME_ID) - cpu_us(CLOCK_THREAD_CPUTIME_ID);
}

// The directory has a link for each thread, and two more.
static bool has_other_threads(void)
{
    struct stat status;
    return stat("/proc/self/task", &status) == 0 && status.st_nlink > 3;
}

int main(void)
{
    setenv("GC_MARKERS", "2", 1);
    GC_INIT();
    for (size_t i = 0; i < GARBAGE; i++)
        garbage[i] = memset(GC_MALLOC_ATOMIC(GARBAGE_BYTES), 1, GARBAGE_BYTES);
    for (size_t i = 0; i < LIVE_NODES; i++) {
        slot *node = GC_MALLOC(8);
        *node = list;
        list = (void *)node;
    }
    drop(garbage, GARBAGE);

    int gate[2];
    CHECK(pipe(gate) == 0, "pipe: %s", strerror(errno));
    int children = 0;
    while (has_other_threads()) {
        long before = others_cpu_us();
        CHECK(usleep(2000) == 0, "a sleep was interrupted");
        // The collector's threads have been at work.
        if (others_cpu_us() - before > 300 && children < MOST_CHILDREN) {
            start_child(gate);
            children++;
        }
    }
    close(gate[1]);
    for (int status = -1; children-- > 0;)
        CHECK(wait(&status) > 0 && status == 0, "a child ended with status %#x", status);
    use_heap();
    return pass();
}
