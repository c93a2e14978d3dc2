// Unwinding is slow because each step waits for the last: a return address gives a rule, which
// gives the place of the next one. But its result depends only on the few words that it reads. So a
// stack is unwound once, and those words are kept as *checks*: "at this distance from the frame
// record lies this value". A later stack that passes them all is the same stack. Checks need no
// look-up and do not wait for each other.
//
// The stacks form a trie: a hash table leads from (stack, failed check, value found) to a stack
// that agrees with it so far. A search starts from a guess: the stack that was last seen with the
// same return address at the same place. If that fails a check, the next guess is the stack that
// was last seen there with the value that failed it. In GCC, where most allocations go through a
// few wrappers, 45% of first guesses are right, and each step in the trie misses the cache twice.
//
// Invariants:
//   - A check is made only after all before it have passed, so it reads what unwinding would.
//   - Nodes and tables never change once they are published, but for an empty slot being filled,
//     and are never freed. So only adding takes a lock.
//   - When an address may have come to mean other code, the trie gets a new root.
#include "gc/inspect/linux/lost/stacks.h"

#include "gc/heap/pool.h"
#include "gc/inspect/linux/lost/unwind.h"
#include "gc/os/memory.h"
#include "gc/os/table.h"
#include "roots/stacks/peek.h"

#include <string.h>
#include <sys/auxv.h>

// Above these bits lie a return address's signature on AArch64, and what is packed in with one
// here.
enum { ADDRESS_BITS = 48 };
#define ADDRESS_MASK ((UINT64_C(1) << ADDRESS_BITS) - 1)

// The cost of a search is in cache misses, so a check is one word and compares only so many bits.
// Two return addresses would have to be a multiple of 1 TiB apart to be confused.
enum { VALUE_BITS = 40, PLACE_BITS = 64 - VALUE_BITS };
#define VALUE_MASK ((UINT64_C(1) << VALUE_BITS) - 1)

enum {
    MOST_CHECKS = 2 * TAM_MOST_STACK_FRAMES,
    GUESS_BITS = 13,
    MOST_GUESSES = 4,
    FIRST_SLOTS = 1024,
    CHUNK_BYTES = 256 * 1024
};

// On musl the loader is all of libc. But there it neither unloads nor calls our malloc.
#ifdef __GLIBC__
enum { LOADER_IS_APART = true };
#else
enum { LOADER_IS_APART = false };
#endif

// The value is in the high bits, and the place in the low ones. A place is twice a distance from
// the record in words, plus one if the word is a frame pointer. Its value then counts from the
// record too, so that a check holds at any depth and in any thread.
struct check {
    uint64_t bits;
};

enum { RETURN_PLACE = 2 }; // Of the first check.

struct node {
    const struct node *parent;
    uint32_t number;     // 0 if the loader allocates.
    uint32_t generation; // Its root's.
    uint16_t shared;     // The checks before this one are its parent's too.
    uint16_t count;
    bool has_frame_pointers;
    struct check checks[];
};

struct branches {
    size_t mask;
    uint64_t slots[]; // A node, with some of its hash in the spare bits. Stored with release order.
};

// What a return address meant in one generation. The key has that, and a check's value.
struct call {
    struct tam_entry entry;
    struct tam_unwind_rule rule;
    tam_frame frame;
};

static union {
    struct branches branches;
    uint64_t room[2];
} no_branches;

// Both are stored with release order. The root has no checks.
static const struct node *root = &(struct node){0};
static struct branches *branches = &no_branches.branches;

// Where searches start. Any node is a safe guess, so threads may overwrite each other's.
static const struct node *guesses[1 << GUESS_BITS];

static bool knows_modules; // Their first listing is complete. Stored with release order.
static size_t most_frames;
static uint32_t last_inherited; // The numbers up to here are a parent process's.

static struct tam_lock lock; // For the rest. It comes after the loader's.
static TAM_VECTOR(const struct node *) nodes;
static struct tam_table calls = {.entry_bytes = sizeof(struct call)};
static size_t known_unloads;
static char *spare;
static size_t spare_bytes;
static struct check unwound[MOST_CHECKS];

// The part of this thread's stack that is known to be readable.
static _Thread_local uintptr_t readable_begin;
static _Thread_local uintptr_t readable_end;

void tam_stacks_set_depth(size_t depth)
{
    most_frames = depth;
}

TAM_INLINE size_t place_of(struct check check)
{
    return check.bits % (1 << PLACE_BITS);
}

// The check that the stack passes at this place.
TAM_INLINE struct check check_at(uintptr_t record, size_t place)
{
    uint64_t value = ((const tam_word *)record)[place / 2] - (record & -(place % 2));
    return (struct check){value << PLACE_BITS | place};
}

TAM_INLINE uint64_t hash_of(const struct node *parent, size_t shared, struct check check)
{
    return tam_digest_word(((uintptr_t)parent << 8) + shared, check.bits >> PLACE_BITS);
}

TAM_INLINE const struct node *find_child(const struct node *parent, size_t shared,
                                         struct check check)
{
    const struct branches *table = __atomic_load_n(&branches, __ATOMIC_ACQUIRE);
    uint64_t hash = hash_of(parent, shared, check);
    for (size_t at = hash;; at++) {
        uint64_t slot = __atomic_load_n(&table->slots[at & table->mask], __ATOMIC_ACQUIRE);
        const struct node *child = (const struct node *)(slot & ADDRESS_MASK);
        if (!child || ((slot ^ hash) >> ADDRESS_BITS == 0 && child->parent == parent &&
                       child->shared == shared && child->checks[shared].bits == check.bits))
            return child;
    }
}

// Where the trie has no way on.
struct fork {
    const struct node *parent;
    size_t shared;
};

// The index of the first check that fails, from this one on, or the count.
TAM_INLINE size_t run_checks(const struct node *node, size_t index, uintptr_t record)
{
    const struct check *check = node->checks + index;
    const struct check *end = node->checks + node->count;
    if (node->has_frame_pointers)
        while (check < end && check_at(record, place_of(*check)).bits == check->bits)
            check++;
    else
        while (check < end && *(const tam_word *)(record + place_of(*check) * 4) << PLACE_BITS ==
                                  check->bits - place_of(*check))
            check++;
    return (size_t)(check - node->checks);
}

// Follows the trie from a fork. Returns the stack's node, or NULL and the last fork.
static const struct node *descend(uintptr_t record, struct fork *fork)
{
    for (;;) {
        size_t place = fork->shared ? place_of(fork->parent->checks[fork->shared]) : RETURN_PLACE;
        const struct node *node = find_child(fork->parent, fork->shared, check_at(record, place));
        if (!node)
            return NULL;
        *fork = (struct fork){node, run_checks(node, fork->shared + 1, record)};
        if (fork->shared == node->count)
            return node;
    }
}

// Zeroed, and never freed.
static void *take_memory(size_t bytes)
{
    if (bytes > spare_bytes) {
        spare = tam_pool_alloc(TAM_POOL_UNSCANNED, CHUNK_BYTES, TAM_POOL_ALIGNMENT);
        spare_bytes = spare ? CHUNK_BYTES : 0;
        if (spare && nodes.count)
            tam_os_populate(spare, CHUNK_BYTES);
    }
    if (bytes > spare_bytes)
        return NULL;
    spare_bytes -= bytes;
    spare += bytes;
    return spare - bytes;
}

static void link_node(struct branches *table, const struct node *node)
{
    uint64_t hash = hash_of(node->parent, node->shared, node->checks[node->shared]);
    size_t at = hash;
    while (table->slots[at & table->mask])
        at++;
    __atomic_store_n(&table->slots[at & table->mask], (hash & ~ADDRESS_MASK) | (uintptr_t)node,
                     __ATOMIC_RELEASE);
}

// Keeps the table at most half full.
static bool make_room(void)
{
    if (2 * (nodes.count + 1) <= branches->mask)
        return true;
    size_t slots = tam_max(4 * (branches->mask + 1), FIRST_SLOTS);
    struct branches *grown = tam_pool_alloc(
        TAM_POOL_UNSCANNED, sizeof *grown + slots * sizeof *grown->slots, TAM_POOL_ALIGNMENT);
    if (!grown)
        return false;
    grown->mask = slots - 1;
    for (size_t i = 0; i < nodes.count; i++)
        link_node(grown, nodes.items[i]);
    __atomic_store_n(&branches, grown, __ATOMIC_RELEASE);
    return true;
}

static void replace_root(void)
{
    struct node *fresh = take_memory(sizeof *fresh);
    if (!fresh)
        return;
    fresh->generation = root->generation + 1;
    __atomic_store_n(&root, fresh, __ATOMIC_RELEASE);
}

// The loader allocates before and after it maps a module, and so before that module's code runs.
static TAM_COLD void catch_up_with_loader(void)
{
    size_t unloads = tam_known_modules_update();
    __atomic_store_n(&knows_modules, tam_known_modules_count() > 0, __ATOMIC_RELEASE);
    TAM_SCOPE_OF(&lock, scope);
    if (unloads == known_unloads)
        return;
    known_unloads = unloads;
    replace_root();
}

static uintptr_t call_key(uint32_t generation, uint64_t value)
{
    return ((uint64_t)generation + 1) << VALUE_BITS | (value & VALUE_MASK);
}

// Code that is in no module may be in one that has yet to be listed, and is looked up each time.
static struct tam_unwind_rule rule_for(uint32_t generation, uintptr_t return_address)
{
    uintptr_t key = call_key(generation, return_address);
    struct call *call = tam_table_find(&calls, key);
    if (call && call->entry.tag)
        return call->rule;
    const struct tam_module *module = tam_known_module_at(return_address - 1);
    struct tam_unwind_rule rule = tam_unwind_rule_at(module, return_address - 1);
    if (return_address && (call || (call = tam_table_add(&calls, key)))) {
        *call = (struct call){call->entry, rule, tam_frame_in(module, return_address - 1)};
        call->entry.tag = module != NULL;
    }
    return rule;
}

// A coroutine's first function may have no caller, and be at the very end of its memory.
static bool is_on_stack(uintptr_t record, uintptr_t slot)
{
    enum { SMALLEST_PAGE = 4096, FARTHEST = sizeof(tam_word) / 2 << PLACE_BITS };
    if (slot - record >= FARTHEST || slot % sizeof(tam_word))
        return false;
    if (record < readable_begin || record >= readable_end) {
        readable_end = tam_align_up(record + 1, SMALLEST_PAGE);
        readable_begin = readable_end - SMALLEST_PAGE;
    }
    while (slot >= readable_end && tam_is_readable((const void *)readable_end))
        readable_end += SMALLEST_PAGE;
    return slot < readable_end;
}

static struct check check_of(uintptr_t record, uintptr_t slot, bool is_frame_pointer)
{
    return check_at(record, (slot - record) / sizeof(tam_word) * 2 + is_frame_pointer);
}

// Fills `unwound`, and returns how many checks there are.
static size_t unwind(uintptr_t record, uint32_t generation)
{
    uintptr_t fp_slot = record;
    uintptr_t return_slot = record + sizeof(tam_word);
    uintptr_t sp = record + 2 * sizeof(tam_word);
    size_t count = 0;
    for (size_t depth = 1;; depth++) {
        unwound[count++] = check_of(record, return_slot, false);
        struct tam_unwind_rule rule =
            rule_for(generation, *(const tam_word *)return_slot & ADDRESS_MASK);
        // With no stack pointer to start from, the caller's own record has to serve.
        if (!TAM_RECORD_ENDS_FRAME && depth == 1 && rule.base == TAM_UNWIND_FROM_SP) {
            rule.base = rule.fp_offset ? TAM_UNWIND_FROM_FP : TAM_UNWIND_END;
            rule.cfa_offset = -rule.fp_offset;
        }
        if (rule.base == TAM_UNWIND_END || depth == most_frames)
            return count;
        if (rule.base == TAM_UNWIND_FROM_FP)
            unwound[count++] = check_of(record, fp_slot, true);
        uintptr_t base = rule.base == TAM_UNWIND_FROM_FP ? *(const tam_word *)fp_slot : sp;
        uintptr_t cfa = base + (uintptr_t)rule.cfa_offset;
        return_slot = cfa + (uintptr_t)rule.return_offset;
        fp_slot = rule.fp_offset ? cfa + (uintptr_t)rule.fp_offset : fp_slot;
        if (cfa <= sp || !is_on_stack(record, return_slot) || !is_on_stack(record, fp_slot))
            return count;
        sp = cfa;
    }
}

static bool is_loaders(uintptr_t record)
{
    static const struct tam_module *loader;
    if (LOADER_IS_APART && !loader && getauxval(AT_BASE))
        loader = tam_known_module_at(getauxval(AT_BASE));
    uintptr_t caller = ((const tam_word *)record)[1] & ADDRESS_MASK;
    return loader && caller - loader->base < loader->end;
}

// NULL if memory is exhausted.
static const struct node *add_node(uintptr_t record, struct fork fork)
{
    TAM_SCOPE_OF(&lock, scope);
    const struct node *found = descend(record, &fork); // Another thread may have added it.
    if (found)
        return found;
    size_t count = unwind(record, fork.parent->generation);
    if (count <= fork.shared) // It ends sooner than its parent did, at the edge of its memory.
        return fork.parent;
    struct node *node = take_memory(sizeof *node + count * sizeof *node->checks);
    if (!node || last_inherited + nodes.count >= UINT32_MAX || !make_room() ||
        !tam_vector_push(&nodes, node))
        return NULL;
    *node = (struct node){.parent = fork.parent,
                          .number = is_loaders(record) ? 0 : last_inherited + (uint32_t)nodes.count,
                          .generation = fork.parent->generation,
                          .shared = (uint16_t)fork.shared,
                          .count = (uint16_t)count};
    for (size_t i = 0; i < count; i++) {
        node->checks[i] = unwound[i];
        node->has_frame_pointers |= place_of(unwound[i]) % 2;
    }
    link_node(branches, node);
    return node;
}

// Takes up the search from a guess that has passed so many checks, and failed the next.
static const struct node *correct(uintptr_t record, const struct node *wrong, size_t passed,
                                  struct fork *fork)
{
    // The branches at that check hang from the stack that was the first to get there.
    const struct node *first = wrong;
    while (first->shared >= passed)
        first = first->parent;
    *fork = (struct fork){first, first == wrong ? passed : run_checks(first, passed, record)};
    return fork->shared == first->count ? first : descend(record, fork);
}

TAM_INLINE const struct node **guess_for(uintptr_t record, size_t place)
{
    struct check check = check_at(record, place);
    uint64_t key = (check.bits >> PLACE_BITS) + (record << 20) + (place << 44);
    return &guesses[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - GUESS_BITS)];
}

// A guess, and how many of its checks the stack has passed. With none passed it may have no node.
struct attempt {
    const struct node *node;
    size_t passed;
};

TAM_INLINE struct attempt try_guess(uintptr_t record, const struct node **guess)
{
    const struct node *node = __atomic_load_n(guess, __ATOMIC_ACQUIRE);
    bool is_current =
        node && node->generation == __atomic_load_n(&root, __ATOMIC_ACQUIRE)->generation;
    return (struct attempt){node, tam_likely(is_current) ? run_checks(node, 0, record) : 0};
}

TAM_INLINE bool is_right(struct attempt attempt)
{
    return attempt.passed && attempt.passed == attempt.node->count;
}

// NULL if memory is exhausted.
static const struct node *search(uintptr_t record, struct attempt wrong)
{
    struct fork fork = {__atomic_load_n(&root, __ATOMIC_ACQUIRE), 0};
    const struct node *node =
        wrong.passed ? correct(record, wrong.node, wrong.passed, &fork) : descend(record, &fork);
    if (!node && (!LOADER_IS_APART || !__atomic_load_n(&knows_modules, __ATOMIC_ACQUIRE)))
        catch_up_with_loader();
    return node ? node : add_node(record, fork);
}

// Guesses again for as long as that gets further, and makes the answer the guess of each step.
static TAM_NOINLINE uint32_t recover(uintptr_t record, const struct node **first_guess,
                                     struct attempt best)
{
    const struct node **tried[MOST_GUESSES] = {first_guess};
    size_t count = 1;
    while (best.passed && !is_right(best) && count < MOST_GUESSES) {
        tried[count] = guess_for(record, place_of(best.node->checks[best.passed]));
        struct attempt next = try_guess(record, tried[count++]);
        if (next.passed <= best.passed)
            break;
        best = next;
    }
    const struct node *node = is_right(best) ? best.node : search(record, best);
    if (!node)
        return 0;
    if (!node->number)
        catch_up_with_loader();
    while (node->number && count)
        __atomic_store_n(tried[--count], node, __ATOMIC_RELEASE);
    return node->number;
}

uint32_t tam_stack_number(void *const *frame_record)
{
    uintptr_t record = (uintptr_t)frame_record;
    const struct node **guess = guess_for(record, RETURN_PLACE);
    struct attempt attempt = try_guess(record, guess);
    return tam_likely(is_right(attempt)) ? attempt.node->number : recover(record, guess, attempt);
}

size_t tam_stacks_count(void)
{
    TAM_SCOPE_OF(&lock, scope);
    return nodes.count;
}

bool tam_stack_is_foreign(uint32_t number)
{
    return number <= last_inherited;
}

size_t tam_stack_frames(uint32_t number, tam_frame frames[TAM_MOST_STACK_FRAMES])
{
    TAM_SCOPE_OF(&lock, scope);
    size_t index = (size_t)number - last_inherited - 1;
    if (index >= nodes.count)
        return 0;
    const struct node *node = nodes.items[index];
    size_t depth = 0;
    for (const struct check *check = node->checks; check < node->checks + node->count; check++) {
        const struct call *call =
            tam_table_find(&calls, call_key(node->generation, check->bits >> PLACE_BITS));
        if (call && place_of(*check) % 2 == 0)
            frames[depth++] = call->frame;
    }
    return depth;
}

// Another thread may have been changing any of this, so the child starts afresh.
void tam_stacks_forget_in_child(void)
{
    calls = (struct tam_table){.entry_bytes = sizeof(struct call)};
    lock = (struct tam_lock){0};
    last_inherited += (uint32_t)nodes.count;
    memset(&nodes, 0, sizeof nodes);
    branches = &no_branches.branches;
    spare_bytes = 0;
    replace_root();
}
