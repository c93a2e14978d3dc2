// What the model test does to the process on Linux: it forks, and closes the collector's
// descriptors.
#include "model.h"

#include "tests/concurrent/tracking.h"

#include <errno.h>
#include <sys/wait.h>

static void go_on_in_child(struct world *world)
{
    pid_t child = fork();
    REQUIRE(child >= 0, "cannot fork");
    if (child == 0) {
        REQUIRE(pipe(world->pipe) == 0, "no pipe");
        for (int round = 0; round < 2; round++) {
            for (size_t i = 0; i < CHANGES_PER_ROUND; i++)
                change_graph(world);
            GC_gcollect();
        }
        audit(world);
        _exit(0);
    }
    int status;
    REQUIRE(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0,
            "a forked child failed");
}

void upset_process(struct world *world)
{
    if (roll(world, 150) == 0)
        go_on_in_child(world);
    if (roll(world, 300) == 0)
        close_high_descriptors();
}
