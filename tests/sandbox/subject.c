// Keeps objects in every sort of root that takes system calls to find, and collects, while a call
// is refused as refuse.h says. It prepares first, so that afterwards it needs few calls of its own.
#include "subject.h"

#include "refuse.h"
#include "tests/support/ring.h"
#include "tests/support/threads.h"
#include "tests/tls/holder.h"

#include <tamis.h>

#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>

enum { ROUNDS = 2, STACK_BYTES = 256 * 1024, BALLAST = 100000, BUFFER_BYTES = 64 * 1024 };
#define AUTODISARM ((int)(1U << 31))

static const struct holder *holders[2];
static pthread_key_t late_key;
static char *unknown_stacks[2];
static struct ring ring;
static bool has_ring;
static slot ballast;
static slot *buffer;
static bool garbage_stayed;

OUTLINE void hold_around(const char *where, void (*inner)(void))
{
    slot stack[HELD];
    struct batch *b = hold(where, stack, HELD);
    inner();
    check_held(b, stack);
}

// Puts pages of the stack between one batch and the next.
OUTLINE void hold_far_above(const char *where, void (*inner)(void))
{
    volatile char gap[STACK_BYTES / 2];
    gap[0] = 0;
    hold_around(where, inner);
    gap[1] = gap[0];
}

static void swap(void *from, void *to)
{
    swapcontext(from, to);
}

static void run_on(void *stack, size_t bytes, void (*body)(void), tamis_stack *handle)
{
    ucontext_t *contexts = calloc(2, sizeof *contexts);
    getcontext(&contexts[1]);
    contexts[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
    contexts[1].uc_link = &contexts[0];
    makecontext(&contexts[1], body, 0);
    if (handle)
        tamis_stack_switch(handle, swap, &contexts[0], &contexts[1]);
    else
        swap(&contexts[0], &contexts[1]);
    free(contexts);
}

static void hold_in_tls_around(void (*inner)(void))
{
    struct batch *native = hold("dynamic TLS", holders[0]->slots(), HELD);
    struct batch *hidden = hold("a hidden runtime's TLS", holders[1]->slots(), HELD);
    struct batch *keyed = batch_new("a key's value", 1);
    pthread_setspecific(late_key, batch_object(keyed, 0));
    scrub();
    hold_around("a thread's own stack", inner);
    check_held(native, holders[0]->slots());
    check_held(hidden, holders[1]->slots());
    check_object(keyed, 0, pthread_getspecific(late_key));
}

static void wait_for_round(void)
{
    meet();
    meet();
}

static void wait_deep(void)
{
    hold_far_above("the near end of an unknown stack", wait_for_round);
}

static void wait_on_unknown_stack(void)
{
    hold_around("the far end of an unknown stack", wait_deep);
}

static void switch_and_wait(void)
{
    run_on(unknown_stacks[1], STACK_BYTES, wait_on_unknown_stack, NULL);
}

static void *run_thread(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        meet();
        hold_in_tls_around(switch_and_wait);
    }
    return unused;
}

static void collect_once(void)
{
    struct batch *garbage = batch_new("garbage", HELD);
    for (size_t i = 0; i < HELD; i++)
        batch_object(garbage, i);
    scrub();
    GC_gcollect();
    garbage_stayed |= batch_dead(garbage) < HELD / 2;
    churn();
}

static void on_signal(int number)
{
    (void)number;
    hold_around("an alternate stack", collect_once);
}

static void raise_signal(void)
{
    raise(SIGUSR1);
}

static void collect_deep(void)
{
    hold_far_above("the near end of an unknown stack", collect_once);
}

static void collect_on_unknown_stack(void)
{
    hold_around("the far end of an unknown stack", collect_deep);
}

static void collect_on_coroutine(void)
{
    hold_around("a coroutine", collect_once);
}

static void collect_on_each_stack(void)
{
    hold_far_above("an interrupted stack", raise_signal);
    run_on(unknown_stacks[0], STACK_BYTES, collect_on_unknown_stack, NULL);
    tamis_stack *stack = tamis_stack_new(4 * MIB, GC_MALLOC(16));
    if (stack)
        run_on(tamis_stack_base(stack), tamis_stack_size(stack), collect_on_coroutine, stack);
}

OUTLINE struct batch *put_in_old_buffer(void)
{
    slot stack[HELD];
    struct batch *b = hold("an old buffer", stack, HELD);
    if (has_ring)
        ring_copy(&ring, (void *)buffer, (void *)stack, sizeof stack);
    else
        memcpy((void *)buffer, (void *)stack, sizeof stack);
    drop(stack, HELD);
    return b;
}

static void collect_young(void)
{
    struct batch *b = put_in_old_buffer();
    scrub();
    GC_word number = GC_get_gc_no();
    for (int i = 0; i < 20 && GC_get_gc_no() == number; i++)
        churn();
    check_held(b, buffer);
}

static void collect_in_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        hold_in_tls_around(collect_once);
        _exit(0);
    }
    int status = 0;
    CHECK(child < 0 || (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0),
          "the child ended with status %#x", status);
}

static void fill_heap(void)
{
    GC_set_warn_proc(GC_ignore_warn_proc);
    for (int i = 0; i < BALLAST; i++) {
        slot *node = GC_MALLOC(24);
        *node = ballast;
        ballast = (void *)node;
    }
    buffer = GC_MALLOC(BUFFER_BYTES);
    if (has_ring)
        ring_register(&ring, (void *)buffer, BUFFER_BYTES);
    GC_start_mark_threads();
}

// In two mappings, below a guard page.
static char *map_split_stack(void)
{
    char *stack =
        mmap(NULL, (size_t)2 * STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(stack, STACK_BYTES, PROT_READ | PROT_WRITE) == 0 &&
              madvise(stack, STACK_BYTES * 3 / 4, MADV_DONTDUMP) == 0,
          "cannot map a stack");
    return stack;
}

static void prepare(char *altstack, size_t altstack_bytes)
{
    holders[0] = symbol(load(BUILT("sandbox/native.so")), "holder");
    holders[1] = symbol(load(BUILT("sandbox/hidden.so")), "holder");
    while (late_key < 40)
        CHECK(pthread_key_create(&late_key, NULL) == 0, "pthread_key_create failed");
    unknown_stacks[0] = map_split_stack();
    unknown_stacks[1] = map_split_stack();
    has_ring = ring_open(&ring);
    sigaltstack(&(stack_t){.ss_sp = altstack, .ss_size = altstack_bytes, .ss_flags = AUTODISARM},
                NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    expect_threads(2);
    alarm(20);
}

int main(int argc, char **argv)
{
    char altstack[STACK_BYTES];
    refusal_configure(argc, argv);
    prepare(altstack, sizeof altstack);
    pthread_t thread = start(run_thread, 0);
    for (int round = 0; round < ROUNDS; round++) {
        refusal_begin_round(round);
        if (round == 0)
            fill_heap();
        meet();
        meet();
        hold_in_tls_around(collect_on_each_stack);
        collect_young();
        collect_in_child();
        meet();
    }
    bool met = refusal_end();
    join(thread);
    if (refusal_can_end())
        control();
    return !met ? NOT_MET : garbage_stayed ? NOT_COLLECTED : COLLECTED;
}
