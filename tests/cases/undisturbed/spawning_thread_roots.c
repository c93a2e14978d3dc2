// A thread that is held up in posix_spawn keeps what is in its registers, stack and TLS.
// needs: kernel
#include "waits.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

static _Thread_local slot local[HELD];

static void *spawn(void *unused)
{
    slot stack[HELD];
    struct batch *in_stack = hold("a spawning thread's stack", stack, HELD);
    struct batch *in_tls = hold("a spawning thread's TLS", local, HELD);
    static struct batch *in_registers;
    in_registers = batch_new("a spawning thread's registers", 4);
    void *first = batch_object(in_registers, 0);
    void *second = batch_object(in_registers, 1);
    void *third = batch_object(in_registers, 2);
    void *fourth = batch_object(in_registers, 3);
    pid_t child;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, "fifo", O_RDONLY, 0);
    scrub();
    meet();
    // The attempt to start it comes only after the wait, so the program need not exist.
    if (posix_spawn(&child, "/bin/true", &actions, NULL, (char *[]){"true", NULL}, environ) == 0)
        waitpid(child, NULL, 0);
    check_object(in_registers, 0, first);
    check_object(in_registers, 1, second);
    check_object(in_registers, 2, third);
    check_object(in_registers, 3, fourth);
    check_held(in_stack, stack);
    check_held(in_tls, local);
    return unused;
}

int main(void)
{
    GC_INIT();
    CHECK(mkfifo("fifo", 0600) == 0, "mkfifo: %s", strerror(errno));
    expect_threads(2);
    pthread_t thread = start(spawn, 0);
    meet();
    for (int round = 0; round < 20; round++) {
        usleep(2000);
        control();
    }
    close(open("fifo", O_WRONLY));
    join(thread);
    return pass();
}
