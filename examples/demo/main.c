// Threads keep objects only in native and emulated TLS, and tell the collector nothing. Weak links
// show which objects survive each collection.
#include "slots.h"

#include <gc.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 4, OBJECTS = THREADS * SLOTS, LABEL_BYTES = 48, BAR_WIDTH = 20 };
// The collector is conservative: a stale word on a stack may keep the odd dead object.
enum { STRAYS_ALLOWED = OBJECTS / 100 };

struct place {
    const char *name;
    void **(*slots)(void);                     // NULL for objects that are kept nowhere.
    GC_hidden_pointer watched[THREADS][SLOTS]; // Each is zeroed when its object dies.
};

static struct place places[] = {{.name = "native TLS", .slots = native_slots},
                                {.name = "emulated TLS", .slots = emulated_slots},
                                {.name = "nowhere"}};
enum { PLACES = sizeof places / sizeof *places };

static pthread_barrier_t barrier;
static const char *green = "", *red = "", *bold = "", *plain = "";

static void require(bool condition, const char *problem)
{
    if (!condition) {
        fprintf(stderr, "demo: %s\n", problem);
        exit(EXIT_FAILURE);
    }
}

static char *write_label(char *label, const struct place *place, size_t thread, size_t slot)
{
    snprintf(label, LABEL_BYTES, "%s, thread %zu, slot %zu", place->name, thread, slot);
    return label;
}

static void fill(struct place *place, size_t thread)
{
    for (size_t slot = 0; slot < SLOTS; slot++) {
        char *object = GC_MALLOC_ATOMIC(LABEL_BYTES);
        GC_hidden_pointer *link = &place->watched[thread][slot];
        *link = GC_HIDE_POINTER(object);
        require(object &&
                    GC_general_register_disappearing_link((void **)link, object) == GC_SUCCESS,
                "out of memory");
        write_label(object, place, thread, slot);
        if (place->slots)
            place->slots()[slot] = object;
    }
}

static void check_and_drop_half(const struct place *place, size_t thread)
{
    for (size_t slot = 0; place->slots && slot < SLOTS; slot++) {
        char label[LABEL_BYTES], *object = place->slots()[slot];
        require(!object || strcmp(object, write_label(label, place, thread, slot)) == 0,
                "a live object was overwritten");
        if (slot >= SLOTS / 2)
            place->slots()[slot] = NULL;
    }
}

static void let_main_report(void)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
}

static void *work(void *number)
{
    size_t thread = (size_t)number;
    for (size_t i = 0; i < PLACES; i++)
        fill(&places[i], thread);
    for (int step = 0; step < 2; step++) {
        let_main_report();
        for (size_t i = 0; i < PLACES; i++)
            check_and_drop_half(&places[i], thread);
    }
    return NULL;
}

// Objects in the first `held` slots of each thread must all be alive, and the others dead.
static bool report_on(const struct place *place, size_t held)
{
    size_t kept = 0, strays = 0;
    for (size_t thread = 0; thread < THREADS; thread++)
        for (size_t slot = 0; slot < SLOTS; slot++)
            *(slot < held ? &kept : &strays) += place->watched[thread][slot] != 0;
    size_t alive = kept + strays;
    bool is_right = kept == THREADS * held && strays <= STRAYS_ALLOWED;

    printf("   %-13s", place->name);
    for (size_t cell = 0; cell < BAR_WIDTH; cell++)
        putchar((2 * cell + 1) * OBJECTS / 2 < alive * BAR_WIDTH ? '#' : '.');
    printf("  %4zu survived  %4zu reclaimed  %s%s%s\n", alive, OBJECTS - alive,
           is_right ? green : red, is_right ? "ok" : "WRONG", plain);
    return is_right;
}

static bool collect_and_report(const char *title, size_t held)
{
    GC_gcollect();
    // Reuse the memory of whatever died, so that a wrongly freed object would not stay intact.
    for (int i = 0; i < PLACES * OBJECTS; i++) {
        void *garbage = GC_MALLOC_ATOMIC(LABEL_BYTES);
        require(garbage, "out of memory");
        memset(garbage, 0, LABEL_BYTES);
        GC_reachable_here(garbage);
    }
    printf("\n%s%s%s\n", bold, title, plain);
    bool all_right = true;
    for (size_t i = 0; i < PLACES; i++)
        all_right &= report_on(&places[i], places[i].slots ? held : 0);
    return all_right;
}

static bool report_while_threads_wait(const char *title, size_t held)
{
    pthread_barrier_wait(&barrier);
    bool all_right = collect_and_report(title, held);
    pthread_barrier_wait(&barrier);
    return all_right;
}

int main(void)
{
    if (isatty(STDOUT_FILENO) && !getenv("NO_COLOR"))
        green = "\033[32m", red = "\033[31m", bold = "\033[1m", plain = "\033[0m";
    GC_INIT();
    printf("%d plain pthreads each keep %d objects in native TLS, %d in emulated TLS, and %d\n"
           "nowhere. Nothing is registered with the collector. After each step it collects.\n",
           THREADS, SLOTS, SLOTS, SLOTS);

    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (size_t i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, work, (void *)i) == 0, "cannot start a thread");
    bool all_right = report_while_threads_wait("1. The threads have filled their slots", SLOTS);
    all_right &= report_while_threads_wait("2. They have cleared half of them", SLOTS / 2);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    all_right &= collect_and_report("3. They have exited, leaving the other half full", 0);

    puts(all_right ? "\nEvery object that a thread still held survived, and the garbage went."
                   : "\nThe collector got it wrong.");
    return all_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
