// A program with one thread may use the heap in the child of a bare fork, whatever the collector's
// own threads were doing: starting, filling pages for a growing heap, marking or sweeping.
// needs: fork glibc kernel
#include "case.h"

#include <sys/syscall.h>
#include <sys/wait.h>

enum { ROUNDS = 96, NODES_PER_ROUND = 700, NODE_BYTES = 1000 };

static slot list;
static slot kept[HELD];

static void grow(int nodes)
{
    for (int i = 0; i < nodes; i++) {
        slot *node = GC_MALLOC(NODE_BYTES);
        CHECK(node, "GC_malloc returned NULL");
        *node = list;
        list = (void *)node;
    }
}

static size_t count_nodes(void)
{
    size_t count = 0;
    for (slot *node = list; node; node = *node)
        count++;
    return count;
}

int main(void)
{
    // These keep the helpers in their locks for longer, in a library that has assertions.
    setenv("GC_MARKERS", "3", 1);
    setenv("TAMIS_TEST_DELAYS", "1", 1);
    GC_INIT();
    struct batch *b = hold("before a bare fork", kept, HELD);
    for (size_t round = 1; round <= ROUNDS; round++) {
        grow(NODES_PER_ROUND);
        // Unlike fork, this runs no handlers.
        pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (child == 0) {
            alarm(60);
            grow(NODES_PER_ROUND);
            if (round % 32 == 0) {
                control();
                CHECK(count_nodes() == (round + 1) * NODES_PER_ROUND, "the list has changed");
            }
            check_held(b, kept);
            _exit(0);
        }
        int status = -1;
        CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0,
              "child %zu ended with status %#x", round, status);
    }
    list = NULL;
    return pass();
}
