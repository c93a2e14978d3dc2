// A server that has leaked, and then waits for the end of its input. Usage: server HABIT
#include "tests/support/threads.h"

#include <tamis.h>

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>

#define SITE __attribute__((noinline, used)) static

enum { REPLIES = 32768, REPLY_BYTES = 1024, TREE_DEPTH = 14, WORKERS = 3, LOG_BYTES = 2 << 20 };

struct link {
    struct link *next;
    void *item;
};

struct node {
    struct node *children[2];
    char padding[479];
};

static struct link *volatile cache;
static struct node *volatile tree;
static void *volatile slots[1 << 20];
static _Thread_local void *volatile worker_log;
static volatile bool is_rendering;
static pthread_barrier_t logs_are_made;

SITE void *render_reply(void)
{
    is_rendering = true;
    void *reply = GC_malloc_atomic(REPLY_BYTES - 1);
    is_rendering = false;
    return reply;
}

SITE void make_garbage(void)
{
    GC_reachable_here(GC_malloc_atomic(4 * REPLY_BYTES - 1));
}

SITE void remember_replies(void)
{
    for (int i = 0; i < REPLIES; i++) {
        struct link *link = GC_malloc(sizeof *link);
        *link = (struct link){cache, render_reply()};
        cache = link;
        make_garbage();
    }
}

// Level by level, so that all nodes have one allocation stack.
SITE void grow_tree(void)
{
    for (size_t i = 1; i < 1 << TREE_DEPTH; i++) {
        slots[i] = GC_malloc(offsetof(struct node, padding) + sizeof tree->padding + 16);
        if (i > 1)
            ((struct node *)slots[i / 2])->children[i % 2] = slots[i];
    }
    tree = slots[1];
    for (size_t i = 1; i < 1 << TREE_DEPTH; i++)
        slots[i] = NULL;
}

// A list whose links alternate between two sizes and two fields.
SITE void make_pattern(void)
{
    for (int i = 0; i < 20000; i++) {
        void **large = GC_malloc(1023);
        large[3] = cache;
        struct link *link = GC_malloc(sizeof *link);
        link->next = (void *)large;
        cache = link;
    }
}

static void *work(void *unused)
{
    worker_log = GC_malloc_atomic(LOG_BYTES - 1);
    scrub();
    pthread_barrier_wait(&logs_are_made);
    for (;;)
        pause();
    return unused;
}

static void name_object(const void *object, char *name, size_t size)
{
    if (GC_size(object) == REPLY_BYTES)
        memset(name, 'x', size); // With no end.
    else
        snprintf(name, size, "a %s", "\x1b[2J%s\n\xc2\x9b\xff caf\xc3\xa9");
}

static void name_frames(struct tamis_frames *frames)
{
    if (!is_rendering) // Which leaves the other sites their native stacks.
        return;
    tamis_add_frame(frames, "handle\n\x1b[2J%n", "a\rb.lang", 7);
    while (tamis_add_frame(frames, "loop", NULL, 0))
        continue;
}

static void wait_for_end(void)
{
    printf("%d\n", getpid());
    fflush(stdout);
    for (char byte; read(STDIN_FILENO, &byte, 1) != 0;)
        continue;
}

static void *outlive_main(void *unused)
{
    wait_for_end();
    return unused;
}

static void leave_at_once(int signal)
{
    _exit(signal + 1);
}

static void check_handlers(void)
{
    for (int signal = 1; signal < 32; signal++) {
        struct sigaction action;
        CHECK(sigaction(signal, NULL, &action) == 0 &&
                  (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN),
              "signal %d has a handler", signal);
    }
}

int main(int argc, char **argv)
{
    static const struct tamis_namers namers = {.object = name_object, .frames = name_frames};
    const char *habit = argc > 1 ? argv[1] : "";
    GC_INIT();
    if (strcmp(habit, "named") == 0)
        tamis_set_namers(&namers);
    if (strcmp(habit, "pattern") == 0)
        make_pattern();
    else
        remember_replies();
    // A stack that points into the list must not be blamed for it.
    struct link *volatile cursor = cache->next;
    check_handlers();

    if (strcmp(habit, "varied") == 0) {
        grow_tree();
        pthread_barrier_init(&logs_are_made, NULL, WORKERS + 1);
        for (int i = 0; i < WORKERS; i++)
            start(work, 0);
        pthread_barrier_wait(&logs_are_made);
    } else if (strcmp(habit, "wide") == 0) {
        for (size_t i = 0; i < sizeof slots / sizeof *slots; i++)
            slots[i] = GC_malloc(15);
    } else if (strcmp(habit, "handler") == 0) {
        signal(SIGTERM, leave_at_once);
    } else if (strcmp(habit, "daemon") == 0) {
        if (fork() != 0)
            _exit(wait(NULL) < 0);
        CHECK(chdir("/") == 0, "cannot change directory");
        closefrom(3);
    } else if (strcmp(habit, "threads") == 0) {
        start(outlive_main, 0);
        pthread_exit(NULL);
    } else if (strcmp(habit, "call") == 0) {
        CHECK(tamis_write_retention("/nowhere/x") == ENOENT, "no error");
        return tamis_write_retention(argv[2]);
    }
    wait_for_end();
    return !cursor;
}
