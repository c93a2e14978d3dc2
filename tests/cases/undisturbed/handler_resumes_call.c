// A signal interrupts GC_malloc or GC_free, and its handler sleeps. As a pause is about to sweep, a
// second handler jumps into the first, which returns, and the call goes on. Nothing is lost.
// The first signal is a fault in the table that the inline allocator writes, or a single step.
// needs: kernel
#include "waits.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <tamis.h>

enum { BYTES = 200, LONG_BYTES = 1000, GARBAGE = 8, LINKS = 100000 };

static struct sleeper {
    pthread_t handle;
    atomic_int id;
    atomic_bool is_done;
    bool was_freed_in_pause;
    void *table_page;
    sigjmp_buf in_first_handler;
    GC_hidden_pointer garbage[GARBAGE]; // On the pages that it owns, as the next is.
    GC_hidden_pointer parent;
    slot object;
} sleeper;

static atomic_bool should_jump;

// A list so long that marking which is cut short does not get to its end. That holds the parent.
static slot *volatile list;
static GC_hidden_pointer list_end;
static slot others_cell; // On a page that the sleeper does not own.

static void sleep_until_jump(void)
{
    sleeper.id = (int)syscall(SYS_gettid);
    if (!sigsetjmp(sleeper.in_first_handler, true))
        for (;;)
            in_ppoll_with_mask(FOREVER_MS);
}

static void on_fault(int number)
{
    (void)number;
    mprotect(sleeper.table_page, (size_t)getpagesize(), PROT_READ | PROT_WRITE);
    sleep_until_jump();
}

static void jump(int number)
{
    (void)number;
    siglongjmp(sleeper.in_first_handler, 1);
}

static void protect_state_of(const void *cell)
{
    uintptr_t state = tamis_my_allocator()->states + (uintptr_t)cell / 16;
    sleeper.table_page = (void *)(state & -(uintptr_t)getpagesize());
    CHECK(mprotect(sleeper.table_page, (size_t)getpagesize(), PROT_READ) == 0, "mprotect: %s",
          strerror(errno));
}

static void allocate(void)
{
    protect_state_of(tamis_my_allocator()->holes[1].cursor);
    sleeper.object = GC_malloc_ignore_off_page(1);
}

static void reuse(void)
{
    GC_free(others_cell);
    protect_state_of(others_cell);
    others_cell = NULL;
    sleeper.object = GC_malloc(LONG_BYTES);
}

OUTLINE void make_objects(void)
{
    for (size_t i = 0; i < GARBAGE; i++)
        sleeper.garbage[i] = GC_HIDE_POINTER(GC_malloc(BYTES));
    slot *parent = GC_malloc(sizeof(slot));
    *(slot *)GC_REVEAL_POINTER(list_end) = (void *)parent;
    sleeper.parent = GC_HIDE_POINTER(parent);
}

OUTLINE void make_list(void)
{
    list = GC_malloc(sizeof(slot));
    list_end = GC_HIDE_POINTER(list);
    for (size_t i = 0; i < LINKS; i++) {
        slot *link = GC_malloc(sizeof(slot));
        *link = (void *)list;
        list = link;
    }
}

OUTLINE void give_child(void)
{
    *(slot *)GC_REVEAL_POINTER(sleeper.parent) = GC_malloc(BYTES);
}

static void *make_call(void *call)
{
    make_objects();
    scrub();
    ((void (*)(void))call)();
    sleeper.is_done = true;
    return NULL;
}

static void on_event(GC_EventType event)
{
    if (event != GC_EVENT_MARK_END || !atomic_exchange(&should_jump, false))
        return;
    bool was_there = GC_base(sleeper.object);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = jump}, NULL);
    pthread_kill(sleeper.handle, SIGUSR1);
    for (double end = now_ms() + 20; !sleeper.is_done && now_ms() < end;)
        usleep(100);
    sleeper.was_freed_in_pause = was_there && !GC_base(sleeper.object);
}

static void await_sleep(void)
{
    while (!sleeper.id || !is_asleep_in(sleeper.id, SYS_ppoll)) {
        CHECK(!sleeper.is_done, "the call was not interrupted");
        usleep(1000);
    }
}

static int stop_later(void)
{
    static unsigned calls;
    return ++calls % 2 == 0;
}

static void check_own_pages(void)
{
    // This sends it to sleep through stops, before any of its objects has been marked.
    GC_stop_world_external();
    GC_start_world_external();
    await_sleep();
    GC_gcollect();
    size_t kept = 0;
    for (size_t i = 0; i < GARBAGE; i++)
        kept += GC_base(GC_REVEAL_POINTER(sleeper.garbage[i])) != NULL;
    CHECK(kept <= GARBAGE / 2, "%zu dead objects of a sleeping thread's were kept", kept);

    // Old marks must go, or what is stored now would not be seen.
    give_child();
    scrub();
    CHECK(!GC_try_to_collect(stop_later), "the collection was not cut short");
    GC_gcollect();
    slot *parent = GC_REVEAL_POINTER(sleeper.parent);
    CHECK(GC_base((void *)parent) && GC_base(*parent),
          "a sleeping thread's live objects were freed");
}

static void resume_in_pause(void (*call)(void))
{
    sleeper = (struct sleeper){0};
    signal(SIGUSR1, SIG_IGN);
    sleeper.handle = start(make_call, (intptr_t)call);
    await_sleep();
    check_own_pages();
    await_sleep();
    GC_free(GC_malloc(1)); // The first after a collection takes the lock in any case.
    should_jump = true;
    GC_gcollect();
    join(sleeper.handle);
}

#ifdef __x86_64__
enum { TRAP_FLAG = 0x100 };
static int steps_left;

static void on_step(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    if (steps_left-- > 0)
        return;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    sleep_until_jump();
}

static void free_in_steps(void)
{
    GC_free(GC_malloc(BYTES));
    sleeper.object = GC_malloc(BYTES);
    __asm__ volatile("pushf; orl %0, (%%rsp); popf" : : "i"(TRAP_FLAG) : "memory");
    GC_free(sleeper.object);
}

static void interrupt_freeing(void)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    for (int steps = 0; steps < 60; steps += 3) {
        steps_left = steps;
        resume_in_pause(free_in_steps);
        CHECK(!sleeper.was_freed_in_pause, "an object was freed just as the sweep began");
        CHECK(!GC_base(sleeper.object), "a freed object is still there");
    }
}
#else
// A program cannot step through itself.
static void interrupt_freeing(void)
{
}
#endif

int main(void)
{
    GC_INIT();
    GC_set_on_collection_event(on_event);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, NULL);
    make_list();

    resume_in_pause(allocate);
    CHECK(GC_base(sleeper.object) == sleeper.object, "a new object was freed");

    others_cell = GC_malloc(LONG_BYTES);
    resume_in_pause(reuse);
    CHECK(GC_base(sleeper.object) == sleeper.object, "an object in a reused cell was freed");

    interrupt_freeing();
    return pass();
}
