// Usage: refusals-subject map|open|thread N once|onwards
//
// Uses most of the collector while the system refuses its Nth call of one sort. Exits with NOT_MET
// if it never made that many. Any allocation may fail, but nothing that was granted may be lost.
#include "refusals.h"

#include "tests/support/system_calls.h"
#include "tests/support/threads.h"

#include <gc/gc_typed.h>
#include <tamis.h>

#include <stdbool.h>
#include <sys/syscall.h>

enum { ENTRIES = 12000, STAMP = 0x5eed0000 };

struct entry {
    uintptr_t stamp;
    uintptr_t *payload;
    struct tamis_ephemeron *ephemeron;
    GC_hidden_pointer link;
};

static const char *refused_sort = "";
static long calls_to_go;
static bool onwards;
static _Thread_local bool own_call;
static _Thread_local struct entry **volatile entries;

static bool refuses(const char *sort)
{
    if (strcmp(sort, refused_sort) != 0)
        return false;
    long left = __atomic_sub_fetch(&calls_to_go, 1, __ATOMIC_RELAXED);
    return left == 0 || (left < 0 && __atomic_load_n(&onwards, __ATOMIC_RELAXED));
}

static int error_for_call(long number, long arguments[6])
{
    (void)arguments;
    if (number == SYS_mmap || number == SYS_mremap)
        return refuses("map") ? ENOMEM : 0;
    bool opens = number == SYS_openat || number == SYS_userfaultfd || number == SYS_pipe2;
    return opens && refuses("open") ? EMFILE : 0;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    static __typeof__(pthread_create) *real;
    if (!real)
        real = symbol(RTLD_NEXT, "pthread_create");
    return !own_call && refuses("thread") ? EAGAIN : real(thread, attributes, run, argument);
}

static void finalize(void *object, void *data)
{
    CHECK(((struct entry *)object)->stamp == 0 && !data, "a live object was finalized");
}

static struct entry *make_entry(size_t index)
{
    struct entry *entry = GC_malloc(sizeof *entry);
    uintptr_t *value = GC_malloc_atomic(sizeof *value);
    if (!entry || !value)
        return NULL;
    entry->stamp = *value = STAMP + index;
    entry->payload = index % 3000 ? GC_malloc(8 + index % 300) : GC_malloc_atomic(3 * MIB);
    if (entry->payload)
        *entry->payload = entry->stamp;
    if (index % 4 == 0) {
        entry->ephemeron = tamis_ephemeron_new(entry, value);
        GC_register_finalizer_no_order(entry, finalize, NULL, NULL, NULL);
    }
    entry->link = GC_HIDE_POINTER(entry);
    GC_general_register_disappearing_link((void **)&entry->link, entry);
    return entry;
}

static void check_entries(void)
{
    for (size_t i = 0; entries && i < ENTRIES; i++) {
        const struct entry *entry = entries[i];
        if (!entry)
            continue;
        CHECK(GC_base((void *)entry) && entry->stamp == STAMP + i && entry->link, "entry %zu", i);
        CHECK(!entry->payload || (GC_base(entry->payload) && *entry->payload == entry->stamp),
              "payload %zu", i);
        uintptr_t *value = entry->ephemeron ? tamis_ephemeron_value(entry->ephemeron) : NULL;
        CHECK(!entry->ephemeron || (GC_base(value) && *value == entry->stamp), "value %zu", i);
    }
}

static void *keep_entries(void *unused)
{
    entries = GC_malloc(ENTRIES * sizeof *entries);
    for (size_t i = 0, failures = 0; entries && i < ENTRIES && failures < 3; i++)
        failures += !(entries[i] = make_entry(i));
    meet();
    meet();
    check_entries();
    return unused;
}

static void use_the_rest(slot *range)
{
    static slot pooled;
    tamis_stack *stack = tamis_stack_new(64 * 1024, NULL);
    pooled = tamis_pool_alloc(100);
    *range = GC_malloc_uncollectable(40);
    GC_free(*range);
    *range = GC_malloc_explicitly_typed(40, GC_make_descriptor(&(GC_word){5}, 3));
    GC_start_mark_threads();
    for (size_t i = 0; i < 1500; i++)
        if (!GC_malloc_atomic(8000))
            break;
    GC_gcollect();
    CHECK(!*range || GC_base(*range), "an added root was not scanned");
    tamis_stack_free(stack);
    tamis_pool_free(pooled);
}

int main(int argc, char **argv)
{
    CHECK(argc == 4, "usage: refusals-subject map|open|thread N once|onwards");
    calls_to_go = strtol(argv[2], NULL, 10);
    onwards = strcmp(argv[3], "onwards") == 0;
    refused_sort = argv[1];
    GC_set_warn_proc(GC_ignore_warn_proc);
    // First, because it has no way to fail but to end the program.
    slot *range = calloc(1, sizeof *range);
    GC_add_roots((void *)range, (void *)(range + 1));
    expect_threads(2);
    own_call = true;
    pthread_t thread = start(keep_entries, 0);
    own_call = false;
    meet();
    use_the_rest(range);
    bool met = __atomic_load_n(&calls_to_go, __ATOMIC_RELAXED) <= 0;

    // Once the system relents, everything works again.
    __atomic_store_n(&calls_to_go, -1, __ATOMIC_RELAXED);
    __atomic_store_n(&onwards, false, __ATOMIC_RELAXED);
    struct batch *garbage = batch_new("after the refusal", HELD);
    for (size_t i = 0; i < HELD; i++)
        batch_object(garbage, i);
    check_reclaimed(garbage);
    meet();
    join(thread);
    return met ? 0 : NOT_MET;
}
