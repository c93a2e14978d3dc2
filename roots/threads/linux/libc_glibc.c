// glibc's thread descriptor, struct pthread in nptl/descr.h.
#include "roots/threads/linux/libc.h"

#include "gc/os/memory.h"
#include "roots/stacks/peek.h"
#include "roots/threads/linux/context.h"
#include "roots/threads/linux/glibc.h"

// The first 32 keys are in the descriptor, followed by a table of blocks whose first entry points
// back at them. The result, the start argument and the stack's bounds come after the table.
enum { KEY_BLOCK_BYTES = 512, KEY_BLOCKS = 32, MOST_DESCRIPTOR_BYTES = 2560, TAIL_WORDS = 24 };

struct links {
    const struct links *next;
    const struct links *previous;
};

// What follows the two lists of threads in the loader's state, struct rtld_global.
struct stack_cache {
    struct links stacks;
    size_t bytes;
    uintptr_t in_flight;
    uint32_t lock;
};

// Bits of a thread's progress, and the states of one of glibc's own locks.
enum { EXITING = 0x10, RELEASED = 0x20 };
enum { LOCKED = 1 };

// In a static link, the lists that are otherwise part of the loader's state.
extern const struct links static_stacks_used TAM_GLIBC_SYMBOL("_dl_stack_used");
extern const struct links static_stacks_user TAM_GLIBC_SYMBOL("_dl_stack_user");
extern uint32_t static_stacks_lock TAM_GLIBC_SYMBOL("_dl_stack_cache_lock");

// The old form of clean-up handler, which longjmp runs too.
void push_cleanup(struct _pthread_cleanup_buffer *buffer, void (*function)(void *),
                  void *argument) __asm__("_pthread_cleanup_push");
void pop_cleanup(struct _pthread_cleanup_buffer *buffer,
                 int execute) __asm__("_pthread_cleanup_pop");

const int tam_libc_signal = 33; // SIGSETXID
const int tam_libc_cancel_signal = 32;
const bool tam_libc_sees_longjmp = true;

static size_t static_tls_bytes;
static size_t static_tls_alignment;
static size_t key_table_offset;
static size_t progress_offset;
static const struct links *thread_lists[2];
static uint32_t *lists_lock;

static const tam_word *key_table(pthread_t handle)
{
    return (const tam_word *)(handle + key_table_offset);
}

// Other threads may be using it, so this goes only by what holds at every moment.
static uint32_t *lock_after(const struct links *list)
{
    struct stack_cache *cache = (void *)(list + 1);
    bool is_plausible = tam_is_readable(cache->stacks.next) && cache->stacks.previous &&
                        cache->bytes % 16 == 0 && cache->bytes < UINT64_C(1) << 40 &&
                        cache->lock <= LOCKED + 1;
    return is_plausible ? &cache->lock : NULL;
}

const char *tam_libc_init(void)
{
    if (!glibc_static_tls_size)
        return "the size of static TLS is unknown";
    glibc_static_tls_size(&static_tls_bytes, &static_tls_alignment);

    pthread_t self = pthread_self();
    for (key_table_offset = KEY_BLOCK_BYTES;
         *key_table(self) != (uintptr_t)key_table(self) - KEY_BLOCK_BYTES;
         key_table_offset += sizeof(tam_word))
        if (key_table_offset >= MOST_DESCRIPTOR_BYTES)
            return "the table of key values is not in the thread's descriptor";
    if (&glibc_thread_keys && glibc_thread_keys.offset != key_table_offset)
        return "the table of key values is not where glibc says";
    // Where glibc does not say, the progress and one more int come just before the first keys.
    progress_offset = &glibc_thread_progress ? glibc_thread_progress.offset
                                             : key_table_offset - KEY_BLOCK_BYTES - 2 * sizeof(int);

    if (&glibc_loader && &glibc_loader_stacks_used && &glibc_loader_stacks_user) {
        thread_lists[0] = (const void *)(glibc_loader + glibc_loader_stacks_used.offset);
        thread_lists[1] = (const void *)(glibc_loader + glibc_loader_stacks_user.offset);
        lists_lock = lock_after(thread_lists[1]);
    } else if (&static_stacks_used && &static_stacks_user) {
        thread_lists[0] = &static_stacks_used;
        thread_lists[1] = &static_stacks_user;
        lists_lock = &static_stacks_lock;
    }
    return NULL;
}

int tam_libc_create_thread(pthread_t *handle, const pthread_attr_t *attributes,
                           void *(*function)(void *), void *argument)
{
    return pthread_create(handle, attributes, function, argument);
}

size_t tam_libc_stack_overhead(void)
{
    return static_tls_bytes + static_tls_alignment;
}

bool tam_libc_find_stack(pthread_t handle, struct tam_stack_bounds *stack)
{
    // Looks for the address, size and guard size of a block that ends just above the descriptor.
    // It goes backwards because the program's own values, which could look alike, come first.
    size_t overhead = tam_libc_stack_overhead() + MOST_DESCRIPTOR_BYTES;
    const tam_word *tail = key_table(handle) + KEY_BLOCKS;
    for (const tam_word *word = tail + TAIL_WORDS; word >= tail; word--) {
        uintptr_t block = word[0];
        uintptr_t block_end = block + word[1];
        size_t guard = word[2];
        if (block == 0 || block >= handle || block_end <= (uintptr_t)tail ||
            block_end - handle > 2 * overhead || guard >= word[1] || guard % tam_os_page_size())
            continue;
        // Without the descriptor's size, some static TLS passes for stack.
        size_t descriptor = &glibc_thread_bytes ? glibc_thread_bytes : MOST_DESCRIPTOR_BYTES;
        uintptr_t high = tam_tls_above_pointer ? handle : handle + descriptor - static_tls_bytes;
        *stack = (struct tam_stack_bounds){(char *)block + guard, (char *)high, guard > 0};
        return true;
    }
    return false;
}

pthread_t tam_libc_find_thread(const char *sp, int id)
{
    tam_word words[512];
    const tam_word *at = (const tam_word *)tam_align_down((uintptr_t)sp, sizeof words);
    for (; (const char *)at < sp + 64 * TAM_MIB && tam_peek(words, at, sizeof words);
         at += TAM_COUNT(words)) {
        for (size_t i = 0; i < TAM_COUNT(words); i++) {
            pthread_t handle = (uintptr_t)&at[i] - key_table_offset;
            if (words[i] == (uintptr_t)&at[i] - KEY_BLOCK_BYTES && handle > (uintptr_t)sp &&
                tam_thread_id_of(handle) == id)
                return handle;
        }
    }
    return 0;
}

bool tam_libc_lists_running_threads(void)
{
    return thread_lists[0] && &glibc_thread_links && &glibc_thread_id;
}

bool tam_libc_lists_finished_threads(void)
{
    return tam_libc_lists_running_threads();
}

// A new thread goes to the front.
bool tam_libc_newest_threads(uintptr_t newest[2])
{
    for (size_t i = 0; i < TAM_COUNT(thread_lists); i++)
        newest[i] = (uintptr_t)__atomic_load_n(&thread_lists[i]->next, __ATOMIC_ACQUIRE);
    return true;
}

static bool read_word(tam_word *to, const void *from, bool stays_mapped)
{
    if (stays_mapped)
        *to = __atomic_load_n((const tam_word *)from, __ATOMIC_ACQUIRE);
    return stays_mapped || tam_peek(to, from, sizeof *to);
}

// A thread that is not yet held may end an absent one, through a handler that gets round the
// detours, and then unmap its stack.
static bool cannot_end(const struct tam_thread *thread)
{
    return !(__atomic_load_n(&thread->state, __ATOMIC_RELAXED) & TAM_ABSENT);
}

// The forward links are whole at every instruction, but an inactive thread may be changing them.
static bool walk_list(const struct links *head, bool (*found)(struct tam_listed_thread thread),
                      bool is_still)
{
    struct tam_cycle_check cycle = {0};
    const struct links *node = __atomic_load_n(&head->next, __ATOMIC_ACQUIRE);
    while (node != head) {
        pthread_t handle = (uintptr_t)node - glibc_thread_links.offset;
        const struct tam_thread *thread = tam_thread_by_handle(handle);
        bool has_record = tam_thread_is_alive(thread);
        tam_word next;
        tam_word id;
        if (!read_word(&next, &node->next, has_record ? cannot_end(thread) : is_still))
            return false;
        if (!has_record &&
            !(read_word(&id, (char *)handle + glibc_thread_id.offset, is_still) &&
              found((struct tam_listed_thread){handle, (int)id > 0 ? (int)id : 0, is_still})))
            return false;
        if (tam_walks_in_circles(&cycle, node))
            return false;
        node = (const struct links *)next;
    }
    return true;
}

bool tam_libc_list_threads(bool (*found)(struct tam_listed_thread thread), bool is_still)
{
    // The second list has the stacks that the program supplied, and may have unmapped.
    return walk_list(thread_lists[0], found, is_still) && walk_list(thread_lists[1], found, false);
}

bool tam_libc_can_lock_threads(void)
{
    return lists_lock && tam_libc_lists_running_threads() && &glibc_thread_progress;
}

bool tam_libc_try_lock_threads(void)
{
    return __atomic_compare_exchange_n(lists_lock, &(uint32_t){0}, LOCKED, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

void tam_libc_unlock_threads(void)
{
    if (__atomic_exchange_n(lists_lock, 0, __ATOMIC_RELEASE) > LOCKED)
        tam_futex_wake(lists_lock, 1);
}

static uint32_t progress_of(pthread_t handle)
{
    return __atomic_load_n((const uint32_t *)(handle + progress_offset), __ATOMIC_RELAXED);
}

// A descriptor from the cache is listed a moment before its old progress is erased.
bool tam_libc_may_be_starting(pthread_t handle)
{
    return (progress_of(handle) & (EXITING | RELEASED)) != EXITING;
}

bool tam_libc_is_exiting(void)
{
    return progress_offset && (progress_of(pthread_self()) & EXITING);
}

bool tam_libc_may_await_join(pthread_t handle)
{
    // True of a cached stack too, until it is reused or unmapped.
    tam_word first_block;
    return tam_peek(&first_block, key_table(handle), sizeof first_block) &&
           first_block == (uintptr_t)key_table(handle) - KEY_BLOCK_BYTES;
}

void tam_libc_report_keys(const struct tam_visit *visit, pthread_t handle)
{
    const tam_word *table = key_table(handle);
    // From the start, since libc also writes to the robust mutexes that the thread has locked.
    tam_report(visit, TAM_ROOT_KEY, (const void *)handle, table + KEY_BLOCKS + TAIL_WORDS);
    // An exiting thread frees a block before it unlinks it.
    for (size_t i = 1; i < KEY_BLOCKS; i++) {
        const char *block = (const char *)__atomic_load_n(&table[i], __ATOMIC_RELAXED);
        if (block)
            tam_report_copy(visit, TAM_ROOT_KEY, block, block + KEY_BLOCK_BYTES);
    }
}

void tam_libc_visit_keys(pthread_t handle, void (*visit)(long key, uintptr_t value, void *context),
                         void *context)
{
    struct key {
        tam_word sequence;
        tam_word value;
    } copy[KEY_BLOCK_BYTES / sizeof(struct key)];
    for (size_t i = 0; i < KEY_BLOCKS; i++) {
        const struct key *keys =
            (const void *)__atomic_load_n(&key_table(handle)[i], __ATOMIC_RELAXED);
        if (i > 0 && keys)
            keys = tam_peek(copy, keys, sizeof copy) ? copy : NULL;
        for (size_t k = 0; keys && k < TAM_COUNT(copy); k++)
            if (keys[k].value)
                visit((long)(i * TAM_COUNT(copy) + k), keys[k].value, context);
    }
}

void tam_libc_report_result(tam_reporter *report, const struct tam_visit *visit, pthread_t handle)
{
    const tam_word *tail = key_table(handle) + KEY_BLOCKS;
    report(visit, TAM_ROOT_KEY, tail, tail + TAIL_WORDS);
}

static void unlink_cleanup(struct _pthread_cleanup_buffer *buffer)
{
    pop_cleanup(buffer, false);
}

void *tam_libc_call_noticing_longjmp(void *(*function)(void *), void *argument,
                                     void (*on_longjmp)(void *))
{
    struct _pthread_cleanup_buffer buffer __attribute__((cleanup(unlink_cleanup)));
    push_cleanup(&buffer, on_longjmp, NULL);
    return function(argument);
}
