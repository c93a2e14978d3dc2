// The kernel may have chosen one of the program's handlers for an idle thread just before a stop,
// and enter it during the pause. Nothing that the handler moves or reads is lost. Here a mark
// procedure brings that about, by putting the handler back and sending the signal.
// needs: kernel
#include "waits.h"

#include "../../support/system.h"

#include <gc/gc_mark.h>

static atomic_int sleeper_id;
static atomic_bool is_armed, has_run, may_return;
static pthread_t sleeper;
static void (*deed)(void);
static int kind;

static void on_signal(int number)
{
    (void)number;
    deed();
    has_run = true;
    while (!may_return)
        usleep(100);
}

static void *sleep_on(void *unused)
{
    sleeper_id = (int)syscall(SYS_gettid);
    for (;;)
        in_ppoll_with_mask(FOREVER_MS);
    return unused;
}

static void install_handler(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
}

static struct GC_ms_entry *mark_after_signal(GC_word *object, struct GC_ms_entry *top,
                                             struct GC_ms_entry *limit, GC_word environment)
{
    (void)environment;
    if (atomic_exchange(&is_armed, false)) {
        install_handler();
        pthread_kill(sleeper, SIGUSR1);
        // A thread that has answered the stop does not get the signal yet.
        for (double end = now_ms() + 2000; !has_run && now_ms() < end;)
            usleep(100);
        usleep(5000);
    }
    for (size_t i = 0; i < HELD; i++)
        top = GC_MARK_AND_PUSH((void *)object[i], top, limit, (void **)&object[i]);
    return top;
}

// Enough stops for the collector to have forgotten the last disturbance.
static void let_it_doze(void)
{
    for (int round = 0; round < 100; round++) {
        while (!sleeper_id || !is_asleep_in(sleeper_id, SYS_ppoll))
            usleep(1000);
        GC_gcollect();
    }
}

static void collect_with_handler(void (*what)(void), bool returns)
{
    deed = what;
    may_return = returns;
    has_run = false;
    is_armed = true;
    GC_word before = GC_get_gc_no();
    scrub();
    GC_gcollect();
    CHECK(has_run, "the handler has not run during the pause");
    CHECK(GC_get_gc_no() > before, "the collection was given up");
    may_return = true;
    churn();
}

// Its last word leads to the object with the procedure, which is therefore scanned later.
static slot *volatile parent;

static void move_to_parent(void)
{
    slot *child = parent[HELD];
    for (size_t i = 0; i < HELD; i++) {
        parent[i] = child[i];
        child[i] = NULL;
    }
}

static void moves_pointers(bool returns)
{
    parent = GC_malloc((HELD + 1) * sizeof(slot));
    parent[HELD] = GC_generic_malloc(HELD * sizeof(slot), kind);
    let_it_doze();
    struct batch *b = hold("what a handler has moved", parent[HELD], HELD);
    collect_with_handler(move_to_parent, returns);
    check_held(b, parent);
    drop(parent, HELD);
    check_reclaimed(b);
}

static GC_hidden_pointer links[HELD];
static slot revived[HELD];

static void read_links(void)
{
    for (size_t i = 0; i < HELD; i++)
        revived[i] = links[i] ? GC_REVEAL_POINTER(links[i]) : NULL;
}

static void ignore(void *object, void *data)
{
    (void)object;
    (void)data;
}

OUTLINE void make_weak_objects(void)
{
    for (size_t i = 0; i < HELD; i++) {
        size_t *object = GC_malloc_atomic(sizeof *object);
        *object = i;
        links[i] = GC_HIDE_POINTER(object);
        GC_register_long_link((void **)&links[i], object);
    }
    // The procedure runs when this is found dead, which is before long links are cleared.
    GC_register_finalizer(GC_generic_malloc(HELD * sizeof(slot), kind), ignore, NULL, NULL, NULL);
}

static void reads_links(void)
{
    GC_free(parent[HELD]);
    parent = NULL;
    let_it_doze();
    make_weak_objects();
    collect_with_handler(read_links, true);
    for (size_t i = 0; i < HELD; i++)
        CHECK(revived[i] && GC_base(revived[i]) && *(size_t *)revived[i] == i,
              "an object that a handler has read from a link was freed");
}

int main(void)
{
    GC_INIT();
    kind =
        (int)GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark_after_signal), 0), 0, 1);
    install_handler();
    sleeper = start(sleep_on, 0);
    moves_pointers(true);
    moves_pointers(false);
    reads_links();
    return pass();
}
