// A program that knows nothing of Tamis, and loses blocks in known ways. Usage: leaky HABIT...
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noinline, used)) static

struct link {
    struct link *volatile next;
    void *volatile item;
};

static char **arguments;
static void *volatile kept;
static _Thread_local void *volatile in_tls; // Emulated in one of the builds.
static pthread_key_t keys[40];
static pthread_barrier_t all_ready;

static void must(int is_true)
{
    if (!is_true)
        abort();
}

// Keeps the compiler from dropping an allocation, or making a tail call of it.
__attribute__((always_inline)) static inline void *seen(void *block)
{
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

SITE void lose(size_t bytes)
{
    seen(malloc(bytes));
}

SITE void *new_item(void)
{
    return seen(malloc(1000));
}

SITE struct link *new_link(struct link *next)
{
    struct link *link = malloc(sizeof *link);
    link->next = next;
    link->item = new_item();
    return link;
}

SITE void lose_list(void)
{
    struct link *list = NULL;
    for (volatile int i = 0; i < 10; i++)
        list = new_link(list);
}

SITE void lose_ring(void)
{
    struct link *ring = seen(calloc(1, 24));
    ring->next = seen(calloc(1, 24));
    ring->next->next = ring;
}

// The holder comes last in memory, and points to the ring's second block.
SITE void lose_holder_of_ring(void)
{
    struct link *ring = seen(calloc(1, 40));
    ring->next = seen(calloc(1, 40));
    ring->next->next = ring;
    ((struct link *)seen(calloc(1, 36)))->next = ring->next;
}

SITE void shapes(void)
{
    for (volatile int i = 0; i < 3; i++)
        lose(100);
    lose_list();
    lose_ring();
    lose_holder_of_ring();
    kept = new_link(new_link(NULL));
    free(seen(malloc(50)));
}

SITE void family(void)
{
    void *block;
    must(posix_memalign(&block, 256, 11) == 0);
    seen(aligned_alloc(64, 128));
    seen(realloc(seen(malloc(1)), 3000000));
    seen(strdup("four"));
    seen(malloc(0)); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
    volatile size_t too_few = 7;
    seen(memset(malloc(too_few), 'x', too_few + 9));
}

SITE void long_list(void)
{
    struct link *list = NULL;
    for (int i = 0; i < 1000000; i++) {
        struct link *link = seen(malloc(sizeof *link));
        link->next = list;
        list = link;
    }
}

SITE void fill_own_storage(void)
{
    in_tls = malloc(201);
    must(pthread_setspecific(keys[0], malloc(202)) == 0);
    must(pthread_setspecific(keys[39], malloc(203)) == 0);
}

static void *hold_and_go_on(void *is_busy)
{
    void *volatile on_stack = malloc(204);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    fill_own_storage();
    pthread_barrier_wait(&all_ready);
    for (; on_stack; is_busy ? free(seen(malloc(205))) : (void)pause())
        continue;
    return NULL;
}

static void *give_result(void *unused)
{
    (void)unused;
    return malloc(206);
}

SITE void holders(void)
{
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        must(pthread_key_create(&keys[i], NULL) == 0);
    fill_own_storage();
    void **mapped = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mapped[9] = malloc(207);
    char *pointed_into = malloc(208);
    kept = pointed_into + 100;
    pthread_t thread;
    must(pthread_create(&thread, NULL, give_result, NULL) == 0);
    pthread_barrier_init(&all_ready, NULL, 3);
    must(pthread_create(&thread, NULL, hold_and_go_on, NULL) == 0);
    must(pthread_create(&thread, NULL, hold_and_go_on, &all_ready) == 0);
    pthread_barrier_wait(&all_ready);
}

SITE void edges(void)
{
    static char *volatile held[4];
    held[0] = (char *)seen(malloc(1100)) + 1100;
    held[1] = (char *)((size_t)malloc(1101) | (size_t)0xfff8 << 48);
    held[2] = malloc(1102);
    held[2] += malloc_usable_size(held[2]) - 1;
    held[3] = (char *)((size_t)seen(malloc(1103)) + 1120);
    ((struct link *)seen(calloc(1, 32)))->item = (void *)((size_t)malloc(1104) | (size_t)1 << 63);
}

static void *hold_and_end(void *argument)
{
    void *volatile on_stack = malloc(301);
    return on_stack ? argument : NULL;
}

SITE void ended(void)
{
    pthread_t thread;
    must(pthread_create(&thread, NULL, hold_and_end, malloc(302)) == 0);
    must(pthread_join(thread, NULL) == 0);
}

// Leaves copies of the address where the frames of exit will lie.
SITE void litter(void)
{
    void *volatile copies[512];
    copies[0] = malloc(401);
    for (size_t i = 1; i < sizeof copies / sizeof *copies; i++)
        copies[i] = copies[0];
}

SITE void exits(void)
{
    void *volatile in_use = malloc(402);
    exit(in_use ? 3 : 0);
}

static void drop_kept(void)
{
    kept = NULL;
}

SITE void late(void)
{
    kept = malloc(501);
    atexit(drop_kept);
    printf("buffered");
}

SITE void children(void)
{
    lose(601);
    for (size_t bytes = 0; bytes <= 602; bytes += 602) {
        if (fork() == 0) {
            if (bytes)
                lose(bytes);
            exit(0);
        }
        must(wait(NULL) > 0);
    }
    pid_t child;
    char *command[] = {arguments[0], "one", NULL};
    must(posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0 && wait(NULL) > 0);
}

SITE void one(void)
{
    lose(701);
}

// Each module is likely to be loaded where the one before it was.
SITE void modules(void)
{
    for (int round = 0; round < 3; round++) {
        for (const char *name = "./first.so"; name; name = name[2] == 'f' ? "./second.so" : NULL) {
            void *module = dlopen(name, RTLD_NOW);
            must(module != NULL);
            ((void (*)(void))dlsym(module, "enter"))();
            dlclose(module);
        }
    }
    must(unlink("first.so") == 0);
}

// The loader takes such TLS from malloc.
SITE void module_tls(void)
{
    void *module = dlopen("./keeper.so", RTLD_NOW);
    must(module != NULL);
    void (*keep)(size_t) = (void (*)(size_t))dlsym(module, "keep");
    keep(1001);
    keep(1002);
}

SITE void moves(void)
{
    must(chdir("/") == 0);
}

SITE void closes(void)
{
    fclose(stderr);
    must(open("data", O_WRONLY | O_CREAT, 0600) == STDERR_FILENO);
}

SITE void closes_all(void)
{
    for (int fd = STDERR_FILENO; fd < 1024; fd++)
        close(fd);
}

int main(int argc, char **argv)
{
#define HABIT(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } habits[] = {HABIT(shapes),   HABIT(family),     HABIT(long_list), HABIT(holders),
                  HABIT(ended),    HABIT(litter),     HABIT(exits),     HABIT(late),
                  HABIT(children), HABIT(one),        HABIT(modules),   HABIT(moves),
                  HABIT(closes),   HABIT(closes_all), HABIT(edges),     HABIT(module_tls)};
    arguments = argv;
    for (int i = 1; i < argc; i++)
        for (size_t j = 0; j < sizeof habits / sizeof *habits; j++)
            if (strcmp(argv[i], habits[j].name) == 0)
                habits[j].run();
    return 0;
}
