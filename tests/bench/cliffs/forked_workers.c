// A process with a large heap forks a child for each job. Both allocate on pages that they share.
#include "../workloads/tree.h"
#include <sys/wait.h>
#include <unistd.h>

enum { JOBS = 150 };

static uint64_t work(int trees)
{
    uint64_t nodes = 0;
    for (int i = 0; i < trees; i++)
        nodes += tree_count(tree_new(10));
    return nodes;
}

int main(void)
{
    GC_set_handle_fork(1);
    GC_INIT();
    Tree *state = tree_new(21);
    uint64_t total = 0;
    for (int job = 0; job < JOBS; job++) {
        total += work(20);
        if (fork() == 0)
            _exit((int)(work(40) % 100));
        int status;
        wait(&status);
        total += (uint64_t)status;
    }
    return report(total + tree_count(state));
}
