// TAMIS_MALLOC=collect frees leaked blocks, and none that the program can still reach.
// cc: gcc -fno-builtin -Wl,--no-as-needed,--undefined=malloc -ltamis-malloc
// needs: kernel
#include "blocks.h"

#include <gc/gc_mark.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { MARK = 0x5A };

struct place {
    const char *name;
    void (*put)(void *block);
    void *(*get)(void);
};

static char *volatile variable;
static _Thread_local void *volatile thread_variable;
static pthread_key_t key;
static slot *mapping, *shared_mapping, *read_only, *object;
static int poller;
static size_t bytes;

#define PLACE(name, put, get)                                                                      \
    static void put_##name(void *block)                                                            \
    {                                                                                              \
        put;                                                                                       \
    }                                                                                              \
    static void *get_##name(void)                                                                  \
    {                                                                                              \
        return get;                                                                                \
    }                                                                                              \
    static const struct place in_##name = {#name, put_##name, get_##name}

static void protect(void *block)
{
    mprotect((void *)read_only, 1, PROT_READ | PROT_WRITE);
    *read_only = block;
    mprotect((void *)read_only, 1, PROT_READ);
}

static void watch(void *block)
{
    struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data.ptr = block};
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, eventfd(1, 0), &event) == 0, "epoll_ctl failed");
}

static void *await(void)
{
    struct epoll_event event;
    CHECK(epoll_wait(poller, &event, 1, -1) == 1, "epoll_wait failed");
    return event.data.ptr;
}

#define TAG ((uintptr_t)0xfff9 << 48 | 3)
static volatile uintptr_t tagged;
static void **volatile holder;

PLACE(end, variable = (char *)block + bytes, variable - bytes);
PLACE(tagged, tagged = (uintptr_t)block | TAG, (void *)(tagged & ~TAG));
PLACE(tls, thread_variable = block, thread_variable);
PLACE(key, pthread_setspecific(key, block), pthread_getspecific(key));
PLACE(mapping, mapping[1000] = block, mapping[1000]);
PLACE(shared, *shared_mapping = block, *shared_mapping);
PLACE(read_only, protect(block), *read_only);
PLACE(object, *object = block, *object);
PLACE(block, holder[9000] = block, holder[9000]);
PLACE(epoll, watch(block), await());

static const struct place *const places[] = {&in_end,     &in_tagged, &in_tls,       &in_key,
                                             &in_mapping, &in_shared, &in_read_only, &in_object,
                                             &in_block,   &in_epoll};
enum { PLACES = sizeof places / sizeof *places };

OUTLINE void *marked_block(void)
{
    return memset(must(malloc(bytes)), MARK, bytes);
}

static void check_and_free(void *block, const char *where)
{
    CHECK(is_filled(block, bytes, MARK), "a block of %zu bytes was freed: %s", bytes, where);
    free(block);
}

// In cycles, and of every sort.
OUTLINE void leak(size_t total)
{
    static uint64_t state;
    for (size_t leaked = 0, size; leaked < total; leaked += size) {
        size = sizeof(void *) + draw_size(&state);
        void **first = memset(must(malloc(size)), 1, size);
        void **second = must(malloc(sizeof *second));
        *first = second;
        *second = first;
    }
}

static void *hold_on_stack(void *unused)
{
    void *block = marked_block();
    meet();
    meet();
    check_and_free(block, "a sleeping thread");
    return unused;
}

static pthread_t idler;
static atomic_int idler_id, searches;
static atomic_bool sends_signal, was_handled;

static void *idle(void *unused)
{
    idler_id = (int)syscall(SYS_gettid);
    meet();
    return unused;
}

static void note_signal(int number)
{
    (void)number;
    was_handled = true;
}

// Stands for a handler that the kernel chose just before the stop.
static void on_search(void)
{
    searches++;
    if (!atomic_exchange(&sends_signal, false))
        return;
    signal(SIGUSR1, note_signal);
    pthread_kill(idler, SIGUSR1);
    for (int waits = 0; !was_handled && waits < 2000; waits++)
        usleep(1000);
}

static int searches_at_next_collection(void)
{
    while (!idler_id || !is_asleep_in(idler_id, SYS_futex))
        usleep(1000);
    for (searches = 0; !searches;)
        leak(1);
    return searches;
}

// The handler may have moved the only pointer to a block.
static void searches_again_after_a_handler(void)
{
    GC_set_push_other_roots(on_search);
    idler = start(idle, 0);
    for (int i = 0; i < 3; i++)
        CHECK(searches_at_next_collection() == 1, "a search was repeated for no reason");
    sends_signal = true;
    int count = searches_at_next_collection();
    CHECK(was_handled && count == 2, "%d searches, with a handler running in the first", count);
    meet();
    join(idler);
}

static slot *map(int sharing)
{
    void *mapped = mmap(NULL, MIB, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    CHECK(mapped != MAP_FAILED, "mmap failed");
    return mapped;
}

int main(int argc, char **argv)
{
    (void)argc;
    if (!getenv("TAMIS_MALLOC")) {
        setenv("TAMIS_MALLOC", "collect", 1);
        execv(argv[0], argv);
        fail("execv: %s", strerror(errno));
    }
    pthread_key_create(&key, NULL);
    mapping = map(MAP_PRIVATE);
    shared_mapping = map(MAP_SHARED);
    read_only = map(MAP_PRIVATE);
    object = must(GC_malloc(sizeof *object));
    holder = must(calloc(10000, sizeof *holder));
    poller = epoll_create1(0);
    expect_threads(2);
    static const size_t sizes[] = {16, 4096, 65536, 3 * MIB};
    for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++) {
        bytes = sizes[size];
        for (size_t i = 0; i < PLACES; i++)
            places[i]->put(marked_block());
        scrub();
        pthread_t sleeper = start(hold_on_stack, 0);
        meet();
        leak(150 * MIB);
        meet();
        join(sleeper);
        for (size_t i = 0; i < PLACES; i++)
            check_and_free(places[i]->get(), places[i]->name);
    }
    searches_again_after_a_handler();
    size_t peak = process_bytes("VmHWM:");
    CHECK(peak < 200 * MIB, "600 MiB were leaked, and %zu stayed", peak / MIB);
    return pass();
}
