// Threads that sleep through collections keep their objects and their vector registers, though
// there are so many that their signal frames are packed. They can be signalled and cancelled.
#include "waits.h"

enum { THREADS = 200, FUTEX_WAKE_PRIVATE = 129 };

static int released;
static struct batch *objects;
static slot handed[THREADS];
static atomic_int started;

// Keeps the object only in a vector register, which a raw system call preserves.
OUTLINE void *wait_with_object(slot *place)
{
    void *object;
#ifdef __x86_64__
    __asm__ volatile("movq (%[place]), %%xmm9\n"
                     "movq $0, (%[place])\n"
                     "xor %%r10d, %%r10d\n"
                     "1: mov %[futex], %%eax\n"
                     "syscall\n"
                     "cmpl $0, (%%rdi)\n"
                     "je 1b\n"
                     "movq %%xmm9, %%rax"
                     : "=&a"(object)
                     : [place] "r"(place), [futex] "i"(SYS_futex), "D"(&released),
                       "S"(FUTEX_WAIT_PRIVATE), "d"(0)
                     : "rcx", "r10", "r11", "xmm9", "memory", "cc");
#else
    __asm__ volatile("ldr d9, [%[place]]\n"
                     "str xzr, [%[place]]\n"
                     "1: mov x8, %[futex]\n"
                     "mov x0, %[word]\n"
                     "mov x1, %[wait]\n"
                     "mov x2, 0\n"
                     "mov x3, 0\n"
                     "svc 0\n"
                     "ldr w0, [%[word]]\n"
                     "cbz w0, 1b\n"
                     "fmov %[object], d9"
                     : [object] "=r"(object)
                     : [place] "r"(place), [futex] "i"(SYS_futex), [word] "r"(&released),
                       [wait] "i"(FUTEX_WAIT_PRIVATE)
                     : "x0", "x1", "x2", "x3", "x8", "d9", "memory");
#endif
    return object;
}

static void *keep_object(void *index)
{
    started++;
    check_object(objects, (size_t)index, wait_with_object(&handed[(size_t)index]));
    return NULL;
}

static void *await_cancellation(void *unused)
{
    started++;
    for (;;)
        poll(NULL, 0, -1);
    return unused;
}

static void ignore(int number)
{
    (void)number;
}

int main(void)
{
    GC_INIT();
    GC_disable(); // The first stop should find them asleep.
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL);
    objects = hold("an idle thread's vector register", handed, THREADS);
    pthread_t keepers[THREADS];
    pthread_t cancelled[THREADS];
    for (intptr_t i = 0; i < THREADS; i++) {
        keepers[i] = start(keep_object, i);
        cancelled[i] = start(await_cancellation, 0);
    }
    while (started < 2 * THREADS)
        usleep(1000);
    usleep(20 * 1000);
    GC_enable();
    for (int round = 0; round < 4; round++) {
        collect();
        for (int i = round; i < THREADS; i += 8)
            pthread_kill(keepers[i], SIGUSR1);
    }
    __atomic_store_n(&released, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &released, FUTEX_WAKE_PRIVATE, THREADS);
    for (int i = 0; i < THREADS; i++) {
        join(keepers[i]);
        pthread_cancel(cancelled[i]);
        CHECK(join(cancelled[i]) == PTHREAD_CANCELED, "a thread was not cancelled");
    }
    check_reclaimed(objects);
    return pass();
}
