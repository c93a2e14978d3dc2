// Reading memory that another thread is unmapping, where the kernel will not make the copy.
#include "roots/stacks/peek.h"

#include "roots/threads/linux/detours.h"
#include "tests/cases/sandbox.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>

#include <setjmp.h>
#include <stdatomic.h>
#include <sys/mman.h>

TestSuite(peek, .timeout = 60);

// A multiple of any size of page.
enum { PART_BYTES = 64 * 1024, PART_WORDS = PART_BYTES / sizeof(tam_word) };

static tam_word copy[2 * PART_WORDS];

static tam_word *map_two_parts(int flags, int file)
{
    tam_word *words = mmap(NULL, sizeof copy, PROT_READ | PROT_WRITE, flags, file, 0);
    CHECK(words != MAP_FAILED, "mmap: %s", strerror(errno));
    for (size_t i = 0; i < PART_WORDS; i++)
        words[i] = i + 1;
    return words;
}

static tam_word *map_half_readable(void)
{
    tam_word *words = map_two_parts(MAP_PRIVATE | MAP_ANONYMOUS, -1);
    CHECK(mprotect(words + PART_WORDS, PART_BYTES, PROT_NONE) == 0, "%s", strerror(errno));
    return words;
}

static void expect_first_part_only(const tam_word *words)
{
    memset(copy, 0, sizeof copy);
    size_t count = tam_detours_guard_copy(copy, words, TAM_COUNT(copy));
    CHECK(count == PART_WORDS && memcmp(copy, words, PART_BYTES) == 0, "%zu words were copied",
          count);
}

Test(peek, a_guarded_copy_ends_at_a_fault_and_leaves_no_trace)
{
    FILE *file = tmpfile();
    cr_assert(file && ftruncate(fileno(file), PART_BYTES) == 0);
    sigset_t set;
    sigfillset(&set);
    sigdelset(&set, SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &set, NULL);
    stack_t altstack = {.ss_sp = malloc(PART_BYTES), .ss_size = PART_BYTES};
    sigaltstack(&altstack, NULL);

    expect_first_part_only(map_half_readable());
    expect_first_part_only(map_two_parts(MAP_SHARED, fileno(file)));

    pthread_sigmask(SIG_SETMASK, NULL, &set);
    cr_assert(sigismember(&set, SIGSEGV) && !sigismember(&set, SIGUSR1));
    stack_t after;
    sigaltstack(NULL, &after);
    cr_assert_eq(after.ss_sp, altstack.ss_sp);
    cr_assert_eq(signal(SIGSEGV, SIG_DFL), SIG_DFL);
    cr_assert_eq(signal(SIGBUS, SIG_DFL), SIG_DFL);
}

static atomic_bool finished;
static atomic_long rounds;
static sigjmp_buf escape;

static void *copy_until_finished(void *words)
{
    for (; !finished; rounds++)
        expect_first_part_only(words);
    return NULL;
}

static void on_fault(int number)
{
    siglongjmp(escape, number);
}

Test(peek, another_threads_faults_reach_the_programs_handler)
{
    volatile tam_word *words = map_half_readable();
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, NULL);
    pthread_t copier = start(copy_until_finished, (intptr_t)words);
    while (rounds < 2000)
        if (!sigsetjmp(escape, 1))
            fail("a forbidden word held %lu", words[PART_WORDS]);
    finished = true;
    join(copier);
    cr_assert_eq(signal(SIGSEGV, SIG_DFL), on_fault);
}

static void crash_beside_copies(void)
{
    volatile tam_word *words = map_half_readable();
    start(copy_until_finished, (intptr_t)words);
    while (rounds < 10)
        sched_yield();
    fail("a forbidden word held %lu", words[PART_WORDS]);
}

Test(peek, another_threads_fault_still_ends_a_program_with_no_handler)
{
    for (int round = 0; round < 10; round++)
        cr_assert_eq(run_function(crash_beside_copies).status, 128 + SIGSEGV);
}

static void *flicker(void *words)
{
    for (; rounds < 4000; rounds++)
        mprotect(words, PART_BYTES, rounds % 2 ? PROT_READ : PROT_NONE);
    finished = true;
    return NULL;
}

Test(peek, memory_may_go_at_any_moment_in_a_sandbox_without_proc)
{
    tam_word *words = map_half_readable();
    forbid(SYS_openat, SECCOMP_RET_ERRNO | ENOENT);
    pthread_t thread = start(flicker, (intptr_t)words);
    while (!finished) {
        size_t count = tam_peek_some(copy, words, sizeof copy) / sizeof *copy;
        CHECK(count <= PART_WORDS && (count == 0 || copy[count - 1] == count), "a wrong copy");
    }
    join(thread);
    cr_assert_eq(tam_peek_some(copy, words, sizeof copy), PART_BYTES);
}
