#include "holders.h"
#include "tests/emutls/control.h"

#include "roots/roots.h"
#include "tests/support/system.h"
#include "tests/support/threads.h"

#include <gc/gc_mark.h>
#include <tamis.h>

#include <ucontext.h>

enum { STACK_BYTES = 128 * 1024, PLACE = 3 };

static slot static_root[8];
static _Thread_local slot native_root[8];
static struct control emulated_root __asm__("__emutls_v.emulated_root") = {64, 8, 0, 0};
static slot anchors[2];
static slot *pushed;
static GC_hidden_pointer wanted;
static volatile bool spinning;
static ucontext_t outside, inside;

// A byte at a time, so that no register is left holding the pointer.
OUTLINE void store(slot *place, GC_hidden_pointer object)
{
    for (size_t i = 0; i < sizeof object; i++)
        ((volatile unsigned char *)place)[i] = (unsigned char)~(object >> 8 * i);
}

static void stay(void)
{
    scrub();
    meet();
    for (;;)
        pause();
}

static void on_thread(void *(*run)(void *), GC_hidden_pointer object)
{
    expect_threads(2);
    pthread_setname_np(start(run, (intptr_t)object), "hol\nder");
    meet();
}

static void *keep_on_stack(void *object)
{
    slot local;
    store(&local, (GC_hidden_pointer)object);
    stay();
    return local;
}

static void *keep_in_register(void *object)
{
    meet();
    __asm__ volatile("" : "+r"(object) : : "memory");
    GC_hidden_pointer value = ~(GC_hidden_pointer)object;
    __asm__ volatile("" : "+r"(value) : : "memory");
    for (spinning = true;;)
        __asm__ volatile("" : "+r"(value));
    return NULL;
}

static void *keep_in_tls(void *object)
{
    store(&native_root[PLACE], (GC_hidden_pointer)object);
    stay();
    return NULL;
}

static void in_stack(GC_hidden_pointer object)
{
    on_thread(keep_on_stack, object);
}

static void in_register(GC_hidden_pointer object)
{
    on_thread(keep_in_register, object);
    while (!spinning)
        sched_yield();
}

static void in_tls(GC_hidden_pointer object)
{
    on_thread(keep_in_tls, object);
}

static slot *place_in(const char *module, const char *function)
{
    return ((slot * (*)(void)) symbol(load(module), function))();
}

static void in_dynamic_tls(GC_hidden_pointer object)
{
    store(place_in(BUILT("inspect/module.so"), "tls_place"), object);
}

static void in_emulated_tls(GC_hidden_pointer object)
{
    store((slot *)address_of(&emulated_root) + PLACE, object);
}

static void in_key_number(pthread_key_t number, GC_hidden_pointer object)
{
    pthread_key_t key;
    do
        CHECK(pthread_key_create(&key, NULL) == 0 && key <= number, "key %u is taken", number);
    while (key != number);
    pthread_setspecific(key, GC_REVEAL_POINTER(object));
}

static void in_low_key(GC_hidden_pointer object)
{
    in_key_number(20, object);
}

static void in_high_key(GC_hidden_pointer object)
{
    in_key_number(100, object);
}

static void in_data(GC_hidden_pointer object)
{
    store(&static_root[PLACE], object);
}

static void in_module(GC_hidden_pointer object)
{
    store(place_in(BUILT("inspect/module.so"), "data_place"), object);
}

static void in_stripped_module(GC_hidden_pointer object)
{
    store(place_in(BUILT("inspect/stripped.so"), "data_place"), object);
}

static void in_range(GC_hidden_pointer object)
{
    slot *range = calloc(8, sizeof *range);
    GC_add_roots((void *)range, (void *)(range + 8));
    store(&range[PLACE], object);
}

static void in_pool(GC_hidden_pointer object)
{
    store(tamis_pool_alloc(64), object);
}

static void jump(void *from, void *to)
{
    swapcontext(from, to);
}

static void keep_in_coroutine(void)
{
    slot local;
    store(&local, wanted);
    tamis_stack_switch(NULL, jump, &inside, &outside);
    (void)local;
}

static void in_coroutine_of(const void *owner, GC_hidden_pointer object)
{
    tamis_stack *stack = tamis_stack_new(STACK_BYTES, owner);
    getcontext(&inside);
    inside.uc_stack = (stack_t){tamis_stack_base(stack), 0, tamis_stack_size(stack)};
    makecontext(&inside, keep_in_coroutine, 0);
    wanted = object;
    tamis_stack_switch(stack, jump, &outside, &inside);
}

static void in_coroutine(GC_hidden_pointer object)
{
    in_coroutine_of(NULL, object);
}

static void in_owned_coroutine(GC_hidden_pointer object)
{
    anchors[0] = GC_malloc(16);
    in_coroutine_of(anchors[0], object);
    inside = outside = (ucontext_t){0};
}

// Pushes a copy that is gone by the time it returns, and checks that it runs once in each stop.
static void push_copy(void)
{
    CHECK(pushed[0], "the roots callback ran twice in one stop");
    pushed[0] = NULL;
    slot copy = pushed[1];
    GC_push_all_eager((void *)&copy, (void *)(&copy + 1));
    copy = NULL;
}

static void allow_push(void)
{
    pushed[0] = (void *)1;
}

static void in_callback(GC_hidden_pointer object)
{
    pushed = calloc(2, sizeof *pushed);
    store(&pushed[1], object);
    GC_set_start_callback(allow_push);
    GC_set_push_other_roots(push_copy);
}

static void in_uncollectable(GC_hidden_pointer object)
{
    store((slot *)GC_malloc_uncollectable(64) + PLACE, object);
}

static void do_nothing(void *object, void *data)
{
    (void)object;
    (void)data;
}

static void in_finalizer_data(GC_hidden_pointer object)
{
    anchors[0] = GC_malloc(16);
    GC_register_finalizer(anchors[0], do_nothing, GC_REVEAL_POINTER(object), NULL, NULL);
}

static GC_ToggleRefStatus stay_strong(void *object)
{
    (void)object;
    return GC_TOGGLE_REF_STRONG;
}

static void in_toggle(GC_hidden_pointer object)
{
    GC_set_toggleref_func(stay_strong);
    GC_toggleref_add(GC_REVEAL_POINTER(object), 1);
}

static void in_ephemeron(GC_hidden_pointer object)
{
    anchors[0] = GC_malloc(16);
    anchors[1] = tamis_ephemeron_new(anchors[0], GC_REVEAL_POINTER(object));
}

static struct GC_ms_entry *mark_hidden(GC_word *object, struct GC_ms_entry *top,
                                       struct GC_ms_entry *limit, GC_word environment)
{
    (void)environment;
    return GC_mark_and_push(GC_REVEAL_POINTER(object[1]), top, limit, NULL);
}

static void in_procedure(GC_hidden_pointer object)
{
    GC_word descriptor = GC_MAKE_PROC(GC_new_proc(mark_hidden), 0);
    anchors[0] = GC_generic_malloc(32, (int)GC_new_kind(GC_new_free_list(), descriptor, 0, 1));
    ((GC_word *)anchors[0])[1] = object;
}

const struct holder holders[] = {
    {"stack", in_stack, TAM_ROOT_STACK, "*the stack of thread * \"hol[?]der\", at 0x*"},
    {"register", in_register, TAM_ROOT_REGISTERS, "*a register of thread * \"hol[?]der\"*"},
    {"TLS", in_tls, TAM_ROOT_TLS, "*thread-local variable native_root+24 in /*/inspect/*\"hol*"},
    {"dynamic TLS", in_dynamic_tls, TAM_ROOT_TLS,
     "*variable module_tls+80000 in /*/module.so, of*"},
    {"emulated TLS", in_emulated_tls, TAM_ROOT_POOL, "*(emulated) emulated_root+24 in /*, of thr*"},
    {"low key", in_low_key, TAM_ROOT_KEY, "*the value of key 20, of thread *"},
    {"high key", in_high_key, TAM_ROOT_KEY, "*the value of key 100, of thread *"},
    {"data", in_data, TAM_ROOT_DATA, "*the static variable static_root+24 in /*/inspect/*"},
    {"module", in_module, TAM_ROOT_DATA, "*the static variable module_data+8 in /*/module.so*"},
    {"stripped", in_stripped_module, TAM_ROOT_DATA, "*a static variable at /*/stripped.so+0x*"},
    {"range", in_range, TAM_ROOT_RANGE, "*a root range, at 0x*"},
    {"pool", in_pool, TAM_ROOT_POOL, "*a block of the pool or from malloc, at 0x*"},
    {"coroutine", in_coroutine, TAM_ROOT_COROUTINE, "*a coroutine that is parked, at 0x*"},
    {"owned stack", in_owned_coroutine, FROM_OWNED, "*anchors+0*a coroutine that it owns*"},
    {"callback", in_callback, FROM_CALLBACK, "*the program's roots callback*"},
    {"uncollectable", in_uncollectable, FROM_HEAP, "*an uncollectable object*from offset 24*"},
    {"finalizer data", in_finalizer_data, FROM_FINALIZERS, "*the data of a finalizer*"},
    {"toggle", in_toggle, FROM_TOGGLES, "*a strong toggle reference*"},
    {"ephemeron", in_ephemeron, FROM_EPHEMERONS, "*anchors+*as the value of *ephemeron*"},
    {"procedure", in_procedure, TAM_ROOT_DATA, "*anchors+0*by its mark procedure*"},
};

const size_t holder_count = sizeof holders / sizeof *holders;

OUTLINE GC_hidden_pointer make_pair(void)
{
    slot *object = GC_malloc(48);
    object[2] = GC_malloc(80);
    return GC_HIDE_POINTER(object);
}

GC_hidden_pointer give_object_to(const struct holder *holder)
{
    GC_disable();
    GC_hidden_pointer object = make_pair();
    scrub();
    holder->hold(object);
    scrub();
    GC_enable();
    return object;
}
