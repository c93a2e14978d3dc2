// Dynamic TLS as modules come and go, and key values.
#include "holder.h"
#include "tests/support/process.h"
#include "tests/support/threads.h"

#include <criterion/criterion.h>
#include <threads.h>

#define SMALL BUILT("tls/gcc-global-dynamic.so")
#define LARGE BUILT("tls/gcc-large.so")

TestSuite(tls, .timeout = 60);

static const struct holder *current;
static struct batch *batch;
static void *module;

static size_t load_holder(const char *path)
{
    module = load(path);
    current = symbol(module, "holder");
    size_t number = 0;
    dlinfo(module, RTLD_DI_TLS_MODID, &number);
    return number;
}

static void *hold_in_two_modules(void *unused)
{
    for (int round = 0; round < 2; round++) {
        meet();
        batch = hold("dynamic TLS", current->slots(), current->count);
        meet();
        meet();
        check_held(batch, current->slots());
        meet();
    }
    return unused;
}

static void let_thread_hold(void)
{
    meet();
    meet();
    collect();
    meet();
    meet();
}

static void reuse_module_number(const char *first, const char *second)
{
    expect_threads(2);
    pthread_t thread = start(hold_in_two_modules, 0);
    size_t number = load_holder(first);
    let_thread_hold();
    dlclose(module);
    cr_assert_eq(load_holder(second), number);
    // The thread's table still has the old block under this number.
    check_reclaimed(batch);
    let_thread_hold();
    join(thread);
}

Test(tls, a_module_number_is_reused_for_a_larger_block)
{
    reuse_module_number(SMALL, LARGE);
}

Test(tls, a_module_number_is_reused_for_a_smaller_block)
{
    reuse_module_number(LARGE, SMALL);
}

static void *own_block(void)
{
    void *block = NULL;
    CHECK(dlinfo(module, RTLD_DI_TLS_DATA, &block) == 0, "dlinfo: %s", dlerror());
    return block;
}

static void *collect_without_touching(void *self)
{
    collect_in_turn((intptr_t)self, 2);
    CHECK(!own_block(), "a collection allocated a thread's TLS");
    current->slots()[0] = NULL;
    CHECK(own_block(), "an allocated block goes unnoticed");
    return NULL;
}

Test(tls, scanning_allocates_no_block)
{
    load_holder(LARGE);
    expect_threads(2);
    pthread_t thread = start(collect_without_touching, 1);
    collect_without_touching(0);
    join(thread);
}

Test(tls, a_thread_is_stopped_while_its_table_grows)
{
    struct outcome got = RUN(BUILT("tls/growing"), SMALL);
    cr_assert_eq(got.status, 0, "%s", got.err);
}

// glibc keeps the first 32 values in the thread's descriptor, and the rest in blocks from malloc.
enum { KEYS = 500 };
static tss_t keys[KEYS];

static void *hold_in_keys(void *self)
{
    struct batch *held = batch_new("key values", KEYS);
    for (size_t i = 0; i < KEYS; i++)
        CHECK(tss_set(keys[i], batch_object(held, i)) == thrd_success, "tss_set failed");
    scrub();
    collect_in_turn((intptr_t)self, 2);
    for (size_t i = 0; i < KEYS; i++)
        check_object(held, i, pthread_getspecific(keys[i]));
    return held;
}

Test(tls, values_of_keys_past_32_are_roots)
{
    for (size_t i = 0; i < KEYS; i++)
        cr_assert_eq(tss_create(&keys[i], NULL), thrd_success);
    expect_threads(2);
    pthread_t thread = start(hold_in_keys, 1);
    struct batch *own = hold_in_keys(0);
    check_reclaimed(join(thread));
    for (size_t i = 0; i < KEYS; i++)
        pthread_setspecific(keys[i], NULL);
    check_reclaimed(own);
}
