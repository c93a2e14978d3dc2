// Usage: foreign MODULE...
// The variables of modules that have their own emulated-TLS runtime are roots, and no more than
// those. With OWN_MALLOC, the collector cannot ask malloc for their sizes.
#include "control.h"
#include "tests/support/pausing_realloc.h"
#include "tests/support/system.h"

#include <gc/gc_mark.h>

enum { SHAPES = 3, IDLE_THREADS = 40 };

static slot *(*slots_of)(size_t shape);
static void (*use_many)(void);

#ifdef OWN_MALLOC
void *libc_malloc(size_t bytes) __asm__("__libc_malloc");

void *malloc(size_t bytes)
{
    return libc_malloc(bytes);
}
#endif

static void hold_all(struct batch *batches[SHAPES])
{
    for (size_t shape = 0; shape < SHAPES; shape++)
        batches[shape] = hold("another runtime's variable", slots_of(shape), HELD);
}

static void check_all(struct batch *batches[SHAPES])
{
    for (size_t shape = 0; shape < SHAPES; shape++)
        check_held(batches[shape], slots_of(shape));
}

static void check_on_collecting_thread(void)
{
    struct batch *batches[SHAPES];
    hold_all(batches);
    // Next to the variables in malloc's heap, but in none of them.
    struct batch *neighbours = hold("malloc memory", malloc(HELD * sizeof(slot)), HELD);
    collect();
    check_all(batches);
    check_reclaimed(neighbours);
    for (size_t shape = 0; shape < SHAPES; shape++) {
        drop(slots_of(shape), HELD);
        check_reclaimed(batches[shape]);
    }
}

// Any counters can look like the control object of the first variable.
static volatile struct control look_alike = {.bytes = 8, .alignment = 8, .key = 1};

static struct GC_ms_entry *enlarge_look_alike(GC_word *object, struct GC_ms_entry *top,
                                              struct GC_ms_entry *limit, GC_word environment)
{
    (void)object, (void)limit, (void)environment;
    look_alike.bytes = MIB;
    return top;
}

// The verifier would abort if it took more for a root than the marking before it did.
static void check_that_sizes_last_for_a_pause(void)
{
    static void *volatile trigger;
    GC_word descriptor = GC_MAKE_PROC(GC_new_proc(enlarge_look_alike), 0);
    trigger = GC_generic_malloc(16, (int)GC_new_kind(GC_new_free_list(), descriptor, 0, 1));
    slot *neighbour = malloc(4096);
    struct batch *batch = hold("malloc memory", neighbour, HELD);
    collect();
    CHECK(trigger && look_alike.bytes == MIB, "the mark procedure did not run");
    look_alike.key = 0;
    check_reclaimed(batch);
}

static void *hold_while_table_grows(void *batches)
{
    hold_all(batches);
    pause_next_realloc = true;
    use_many();
    CHECK(!pause_next_realloc, "the table did not grow");
    check_all(batches);
    return NULL;
}

static void check_on_growing_thread(void)
{
    struct batch *batches[SHAPES];
    expect_threads(2);
    pthread_t thread = start(hold_while_table_grows, (intptr_t)batches);
    meet(); // The thread is in realloc.
    control();
    meet();
    join(thread);
    for (size_t shape = 0; shape < SHAPES; shape++)
        check_reclaimed(batches[shape]);
}

// First idles without a table, so that having none must not be remembered for too long.
static void *hold_while_idle(void *unused)
{
    meet();
    meet();
    struct batch *batch = hold("an idle thread's variable", slots_of(0), HELD);
    meet();
    meet();
    check_held(batch, slots_of(0));
    return unused;
}

static void check_on_idle_threads(void)
{
    pthread_t threads[IDLE_THREADS];
    expect_threads(IDLE_THREADS + 1);
    for (size_t i = 0; i < IDLE_THREADS; i++)
        threads[i] = start(hold_while_idle, 0);
    for (int phase = 0; phase < 2; phase++) {
        meet();
        for (int round = 0; round < 5; round++)
            collect();
        meet();
    }
    for (size_t i = 0; i < IDLE_THREADS; i++)
        join(threads[i]);
}

// Both runtimes number from 1, so the modules get their variables in the same order.
int main(int argc, char **argv)
{
    CHECK(argc > 1, "usage: foreign MODULE...");
    for (int i = 1; i < argc; i++) {
        void *module = load(argv[i]);
        slots_of = symbol(module, "slots_of");
        use_many = symbol(module, "use_many");
        check_on_collecting_thread();
        if (i == 1)
            check_that_sizes_last_for_a_pause();
        check_on_growing_thread();
        check_on_idle_threads();
        // The next runtime's key is then beyond those in the thread's descriptor.
        for (pthread_key_t key = 0; key < 40;)
            CHECK(pthread_key_create(&key, NULL) == 0, "pthread_key_create failed");
    }
    CHECK(((size_t(*)(void))symbol(RTLD_DEFAULT, "tamis_pool_used_bytes"))() == 0,
          "Tamis's own runtime served the variables");
    return 0;
}
