// The kernel may have chosen one of the program's handlers for an idle thread just before a stop,
// and enter it during the pause. Nothing that the handler moves, reads or allocates is lost. Here
// callbacks bring that about, by installing the handler and sending the signal.
// needs: kernel
#include "waits.h"

#include "../../support/system.h"

#include <gc/gc_mark.h>
#include <tamis.h>

enum { ALTSTACK_BYTES = 256 * 1024, CROWD = 20 };

static atomic_int sleeper_id;
static atomic_bool has_begun, has_run, may_return, had_run_in_pause;
static enum moment { NEVER, WHILE_MARKING, AFTER_MARKING } moment;
static bool sends_another; // Whose handler has been there all along.
static struct tamis_allocator *allocator;
static pthread_t sleeper;
static void (*deed)(void);
static int kind;

static void on_signal(int number)
{
    (void)number;
    has_begun = true;
    deed();
    has_run = true;
    while (!may_return)
        usleep(100);
}

static void on_other_signal(int number)
{
    (void)number;
}

static void *idle(void *opts_out)
{
    if (opts_out)
        tamis_thread_opt_out();
    for (;;)
        in_ppoll_with_mask(FOREVER_MS);
    return NULL;
}

static void *sleep_on(void *altstack)
{
    if (altstack)
        sigaltstack(&(stack_t){.ss_sp = altstack, .ss_size = ALTSTACK_BYTES}, NULL);
    allocator = tamis_my_allocator();
    GC_free(GC_malloc(200));
    GC_reachable_here(tamis_malloc_atomic_inline(allocator, 1));
    sleeper_id = (int)syscall(SYS_gettid);
    return idle(NULL);
}

static void install_handler(struct sigaction *old)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, old);
}

static void send_signal_at(enum moment now)
{
    if (moment != now)
        return;
    moment = NEVER;
    struct sigaction old;
    install_handler(&old);
    pthread_kill(sleeper, SIGUSR1);
    // A thread that has answered the stop does not get the signal yet.
    for (double end = now_ms() + 2000; !has_begun && now_ms() < end;)
        usleep(100);
    CHECK(has_begun, "the handler has not begun during the pause");
    for (double end = now_ms() + (now == WHILE_MARKING ? 2000 : 20); !has_run && now_ms() < end;)
        usleep(100);
    if (sends_another)
        pthread_kill(sleeper, SIGUSR2);
    usleep(5000);
    had_run_in_pause = has_run;
    sigaction(SIGUSR1, &old, NULL); // Which leaves no trace.
}

static void on_event(GC_EventType event)
{
    if (event == GC_EVENT_MARK_END)
        send_signal_at(AFTER_MARKING);
}

static struct GC_ms_entry *mark_after_signal(GC_word *object, struct GC_ms_entry *top,
                                             struct GC_ms_entry *limit, GC_word environment)
{
    (void)environment;
    send_signal_at(WHILE_MARKING);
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

static void collect_with_handler(void (*what)(void), enum moment when, bool returns)
{
    deed = what;
    may_return = returns;
    has_begun = has_run = false;
    moment = when;
    GC_word before = GC_get_gc_no();
    scrub();
    GC_gcollect();
    CHECK(moment == NEVER, "no signal was sent");
    CHECK(GC_get_gc_no() > before, "the collection was given up");
    while (!has_run)
        usleep(100);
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
    collect_with_handler(move_to_parent, WHILE_MARKING, returns);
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
    collect_with_handler(read_links, WHILE_MARKING, true);
    for (size_t i = 0; i < HELD; i++)
        CHECK(revived[i] && GC_base(revived[i]) && *(size_t *)revived[i] == i,
              "an object that a handler has read from a link was freed");
    drop(revived, HELD);
}

static slot made;

static void allocate(void)
{
    made = GC_malloc_atomic(1);
}

static void allocate_inline(void)
{
    made = tamis_malloc_atomic_inline(allocator, 1);
}

static void free_made(void)
{
    GC_free(made);
}

static void allocates(void (*how)(void))
{
    let_it_doze();
    collect_with_handler(how, AFTER_MARKING, true);
    CHECK(GC_base(made) == made, "an object that a handler has allocated was freed");
}

static void frees(void)
{
    let_it_doze();
    GC_free(GC_malloc(1)); // The first after a collection takes the lock in any case.
    collect_with_handler(free_made, AFTER_MARKING, true);
    CHECK(!had_run_in_pause, "a handler has freed an object just as the sweep began");
    CHECK(!GC_base(made), "an object that a handler has freed is still there");
}

static void try_all(void *altstack)
{
    sleeper_id = 0;
    sleeper = start(sleep_on, (intptr_t)altstack);
    moves_pointers(true);
    moves_pointers(false);
    reads_links();
    allocates(allocate);
    allocates(allocate_inline);
    frees();
}

int main(void)
{
    GC_INIT();
    kind =
        (int)GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark_after_signal), 0), 0, 1);
    GC_set_on_collection_event(on_event);
    static char *altstack;
    altstack = malloc(2 * (size_t)ALTSTACK_BYTES);

    // No stop finds a handler.
    signal(SIGUSR1, SIG_IGN);
    try_all(NULL);
    try_all(altstack);

    // Each finds one. Its signal overwrites the evidence of the first.
    signal(SIGUSR2, on_other_signal);
    try_all(NULL);
    sends_another = true;
    try_all(NULL);

    // It could be a thread that is never stopped which installs the handler, and takes it away.
    pthread_t outsider = start(idle, true);
    try_all(NULL);
    pthread_cancel(outsider);
    join(outsider);

    // There are too many threads to see each asleep.
    for (int i = 0; i < CROWD; i++)
        start(idle, false);
    try_all(NULL);
    try_all(altstack + ALTSTACK_BYTES);
    return pass();
}
