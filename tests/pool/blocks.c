// The pool as an allocator.
#include "tests/support/process.h"

#include <criterion/criterion.h>
#include <gc/tamis_pool.h>

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(pool, .timeout = 60);

static bool is_filled(const unsigned char *block, size_t bytes, int byte)
{
    return bytes == 0 || (block[0] == byte && memcmp(block, block + 1, bytes - 1) == 0);
}

Test(pool, blocks_are_zeroed_and_aligned_at_every_size)
{
    for (size_t alignment = 1; alignment <= 16 * MIB; alignment *= 2) {
        for (size_t bytes = 0; bytes < 5 * MIB; bytes += bytes < 20000 ? bytes / 4 + 1 : bytes) {
            unsigned char *pair[2];
            for (size_t i = 0; i < 2; i++) {
                pair[i] = tamis_pool_alloc_aligned(alignment, bytes);
                size_t size = tamis_pool_size(pair[i]);
                if (size < bytes || size == 0 || (uintptr_t)pair[i] % alignment != 0 ||
                    (uintptr_t)pair[i] % 16 != 0 || !is_filled(pair[i], size, 0))
                    cr_assert_fail("%zu bytes aligned to %zu", bytes, alignment);
                memset(pair[i], 0xAB, size);
            }
            tamis_pool_free(pair[0]);
            tamis_pool_free(pair[1]);
        }
    }
    cr_assert_eq(tamis_pool_used_bytes(), 0);
}

// Replaces random blocks in slots that all threads share, so most are freed by another thread.
enum { SLOTS = 512, SHUFFLERS = 6 };
static unsigned char *slots[SLOTS];

static bool replace_block(unsigned *seed)
{
    size_t bytes = 1 + (size_t)rand_r(seed) % ((size_t)16 << rand_r(seed) % 8);
    if (rand_r(seed) % 200 == 0)
        bytes = (size_t)rand_r(seed) % (3 * MIB) + 1;
    size_t slot = (size_t)rand_r(seed) % SLOTS;
    int byte = (int)(slot % 255 + 1);
    unsigned char *block = tamis_pool_alloc(bytes);
    bool intact = block && is_filled(block, tamis_pool_size(block), 0);
    if (block)
        memset(block, byte, tamis_pool_size(block));
    block = __atomic_exchange_n(&slots[slot], block, __ATOMIC_ACQ_REL);
    intact &= is_filled(block, tamis_pool_size(block), byte);
    tamis_pool_free(block);
    return intact;
}

static bool finished;
static int faults;

static void *shuffle(void *number)
{
    unsigned seed = (unsigned)(uintptr_t)number;
    for (int i = 0; i < 10000 || !__atomic_load_n(&finished, __ATOMIC_RELAXED); i++)
        __atomic_add_fetch(&faults, !replace_block(&seed), __ATOMIC_RELAXED);
    return NULL;
}

static pthread_t shufflers[SHUFFLERS];

static void start_shuffling(void)
{
    for (uintptr_t i = 0; i < SHUFFLERS; i++)
        cr_assert_eq(pthread_create(&shufflers[i], NULL, shuffle, (void *)i), 0);
}

static void finish_shuffling(void)
{
    __atomic_store_n(&finished, true, __ATOMIC_RELAXED);
    for (size_t i = 0; i < SHUFFLERS; i++)
        pthread_join(shufflers[i], NULL);
    cr_assert_eq(faults, 0, "blocks overlapped or were not zeroed");
    for (size_t slot = 0; slot < SLOTS; slot++)
        tamis_pool_free(slots[slot]);
    cr_assert_eq(tamis_pool_used_bytes(), 0);
}

static void replace_in_handler(int number)
{
    static unsigned signals;
    unsigned seed = __atomic_add_fetch(&signals, (unsigned)number, __ATOMIC_RELAXED);
    __atomic_add_fetch(&faults, !replace_block(&seed), __ATOMIC_RELAXED);
}

Test(pool, threads_and_signal_handlers_share_it)
{
    struct sigaction action = {.sa_handler = replace_in_handler};
    cr_assert_eq(sigaction(SIGUSR1, &action, NULL), 0);
    start_shuffling();
    for (size_t i = 0; i < 300; i++) {
        pthread_kill(shufflers[i % SHUFFLERS], SIGUSR1);
        usleep(100);
    }
    finish_shuffling();
}

Test(pool, works_in_a_child_forked_while_others_use_it)
{
    start_shuffling();
    for (unsigned seed = 0; seed < 20; seed++) {
        pid_t child = fork();
        if (child == 0) {
            bool intact = true;
            for (int i = 0; i < 300; i++)
                intact &= replace_block(&seed);
            _exit(!intact);
        }
        int status = -1;
        waitpid(child, &status, 0);
        cr_assert_eq(status, 0);
    }
    finish_shuffling();
}

Test(pool, freed_cells_are_reused)
{
    enum { COUNT = 100000 };
    static void *blocks[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = memset(tamis_pool_alloc(200), 1, 200);
    size_t before = process_bytes("VmRSS:");
    for (size_t round = 0; round < 4; round++) {
        for (size_t i = round % 2; i < COUNT; i += 2)
            tamis_pool_free(blocks[i]);
        for (size_t i = round % 2; i < COUNT; i += 2)
            blocks[i] = memset(tamis_pool_alloc(200), 1, 200);
    }
    cr_assert_lt(process_bytes("VmRSS:"), before + MIB);
}

Test(pool, freed_memory_goes_back_to_the_system)
{
    static const size_t sizes[] = {64, 5000, 100000, MIB, 16 * MIB};
    tamis_pool_free(tamis_pool_alloc(1));
    size_t resident = process_bytes("VmRSS:"), mapped = process_bytes("VmSize:");
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        void **list = NULL;
        for (size_t total = 0; total < 48 * MIB; total += sizes[i]) {
            void **block = memset(tamis_pool_alloc(sizes[i]), 1, sizes[i]);
            *block = list;
            list = block;
        }
        cr_assert_gt(process_bytes("VmRSS:"), resident + 40 * MIB);
        for (void **next; list; list = next) {
            next = *list;
            tamis_pool_free(list);
        }
        cr_assert_lt(process_bytes("VmRSS:"), resident + 2 * MIB, "size %zu", sizes[i]);
        cr_assert_lt(process_bytes("VmSize:"), mapped + 5 * MIB, "size %zu", sizes[i]);
    }
}

Test(pool, refuses_impossible_requests)
{
    cr_assert(!tamis_pool_alloc(SIZE_MAX) && errno == ENOMEM);
    cr_assert(!tamis_pool_alloc((size_t)1 << 47) && errno == ENOMEM);
    cr_assert(!tamis_pool_alloc_aligned((size_t)1 << 63, 1) && errno == ENOMEM);
    cr_assert(!tamis_pool_alloc_aligned(48, 1) && errno == EINVAL);
    cr_assert(!tamis_pool_alloc_aligned(0, 1) && errno == EINVAL);
    cr_assert(tamis_pool_alloc(1));
}

Test(pool, knows_its_own_blocks)
{
    char *block = tamis_pool_alloc(100), *neighbour = tamis_pool_alloc(100);
    cr_assert_geq(tamis_pool_size(block), 100);
    cr_assert_eq(tamis_pool_size(block + 16), 0);
    cr_assert_eq(tamis_pool_size(&block), 0);
    cr_assert_eq(tamis_pool_size(NULL), 0);
    tamis_pool_free(block);
    cr_assert_eq(tamis_pool_size(block), 0);
    cr_assert_geq(tamis_pool_size(neighbour), 100);
}

static void free_twice(void)
{
    void *block = tamis_pool_alloc(100);
    tamis_pool_free(block);
    tamis_pool_free(block);
}

Test(pool, names_a_double_free)
{
    struct outcome got = run_function(free_twice);
    cr_assert_eq(got.status, 128 + SIGABRT);
    cr_assert(strstr(got.err, "tamis_pool_free(0x"), "%s", got.err);
}
