// Two private copies of the collector stop the world at the same time, again and again. Neither
// waits for ever, and a sleeper's stack and deadline survive both.
// needs: dlopen fork glibc
#include "waits.h"

enum { COPIES = 2 };

static void *collect_with(void *copy)
{
    void (*collect_all)(void) = symbol(copy, "GC_gcollect");
    void (*stop)(void) = symbol(copy, "GC_stop_world_external");
    void (*resume)(void) = symbol(copy, "GC_start_world_external");
    GC_word (*count)(void) = symbol(copy, "GC_get_gc_no");
    for (int round = 0; !finished || count() < 100; round++) {
        collect_all();
        if (round % 16 == 0) { // This takes no lock that the copies share.
            stop();
            resume();
        }
        usleep(100);
    }
    return NULL;
}

static void *sleep_once(void *unused)
{
    double began = now_ms();
    int error = in_nanosleep(1000);
    CHECK(error == 0 && now_ms() - began >= 1000, "the sleep ended early: %s", strerror(error));
    return unused;
}

int main(void)
{
    Dl_info where;
    dladdr(dlsym(RTLD_DEFAULT, "GC_get_version"), &where);
    pthread_t collectors[COPIES];
    void *copies[COPIES];
    for (int i = 0; i < COPIES; i++) {
        char path[64];
        char command[4200];
        (void)snprintf(path, sizeof path, "./copy%d.so", i);
        (void)snprintf(command, sizeof command, "cp -L '%s' %s", where.dli_fname, path);
        copies[i] = system(command) ? NULL : dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
        CHECK(copies[i], "cannot load a copy");
    }
    for (int i = 0; i < COPIES; i++)
        collectors[i] = start(collect_with, (intptr_t)copies[i]);

    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)sysconf(_SC_THREAD_STACK_MIN) + 32 * 1024);
    pthread_t sleeper;
    CHECK(pthread_create(&sleeper, &small, sleep_once, NULL) == 0, "pthread_create failed");
    join(sleeper);
    finished = true;
    for (int i = 0; i < COPIES; i++)
        join(collectors[i]);
    return pass();
}
