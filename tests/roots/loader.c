// Modules that come and go.
#include "scenes.h"
#include "tests/support/system.h"

#include <criterion/criterion.h>

#include <link.h>

TestSuite(loader, .timeout = 60);

#define DATA_MODULE BUILT("roots/data_module.so")
#define PLAIN_MODULE BUILT("roots/plain_module.so")

static void check_module(void *module)
{
    ((void (*)(void))symbol(module, "check_module"))();
}

Test(loader, a_modules_data_is_a_root_while_it_is_loaded)
{
    collect();
    for (int round = 0; round < 3; round++) {
        void *module = load(DATA_MODULE);
        collect();
        check_module(module);
        struct batch *b = *(struct batch **)symbol(module, "data_batch");
        dlclose(module);
        check_reclaimed(b);
    }
}

static void *load_plain_module_often(void *unused)
{
    while (goes_on())
        dlclose(load(PLAIN_MODULE));
    return unused;
}

Test(loader, loading_and_unloading_race_with_collections)
{
    pthread_t collector = start(collect_until_finished, 0);
    pthread_t loader = start(load_plain_module_often, 0);
    for (int round = 0; round < 50; round++) {
        void *module = load(DATA_MODULE);
        collect_for_sure();
        check_module(module);
        dlclose(module);
    }
    finished = true;
    join(loader);
    finish(collector);
    control();
}

static int collect_in_callback(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)module;
    (void)size;
    (void)data;
    hold_around("a dl_iterate_phdr callback", collect_for_sure);
    return 1;
}

static void *iterate_often(void *unused)
{
    while (goes_on())
        dl_iterate_phdr(collect_in_callback, NULL);
    return unused;
}

static int count_module(struct dl_phdr_info *module, size_t size, void *count)
{
    (void)module;
    (void)size;
    ++*(int *)count;
    return 0;
}

static void *count_modules(void *count)
{
    dl_iterate_phdr(count_module, count);
    return NULL;
}

Test(loader, the_loaders_lock_and_the_collectors_may_be_taken_in_either_order)
{
    pthread_t collector = start(collect_until_finished, 0);
    int count = 0;
    for (int round = 0; round < 50; round++) {
        dl_iterate_phdr(collect_in_callback, NULL);
        GC_call_with_alloc_lock(count_modules, &count);
    }
    finish(collector);
    cr_assert_gt(count, 50);
}

static void fork_and_collect(void)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        hold_around("a forked child", collect_for_sure);
        _exit(0);
    }
    expect_success(child);
}

Test(loader, a_child_collects_though_the_loaders_lock_was_held_at_the_fork)
{
    pthread_t iterator = start(iterate_often, 0);
    pthread_t loader = start(load_plain_module_often, 0);
    while (GC_get_gc_no() == 0)
        sleep_ms(1);
    for (int round = 0; round < 30; round++)
        fork_and_collect();
    finished = true;
    join(loader);
    finish(iterator);
}

static int fork_in_callback(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)module;
    (void)size;
    (void)data;
    sleep_ms(5); // Lets the collector queue for the loader's lock.
    fork_and_collect();
    return 1;
}

Test(loader, a_callback_may_fork)
{
    pthread_t collector = start(collect_until_finished, 0);
    while (GC_get_gc_no() == 0)
        sleep_ms(1);
    dl_iterate_phdr(fork_in_callback, NULL);
    finish(collector);
}

static slot *slots_from(void *module, const char *name)
{
    return ((slot * (*)(void)) symbol(module, name))();
}

Test(loader, modules_in_another_namespace_are_roots)
{
    collect();
    void *module = dlmopen(LM_ID_NEWLM, PLAIN_MODULE, RTLD_NOW);
    cr_assert(module, "dlmopen: %s", dlerror());
    struct batch *in_data =
        hold("another namespace's data", slots_from(module, "data_slots"), HELD);
    struct batch *in_tls = hold("another namespace's TLS", slots_from(module, "tls_slots"), HELD);
    collect();
    control();
    check_held(in_data, slots_from(module, "data_slots"));
    check_held(in_tls, slots_from(module, "tls_slots"));
    dlclose(module);
    check_reclaimed(in_data);
    check_reclaimed(in_tls);
}
