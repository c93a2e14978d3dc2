// Unwinding is slow because each step waits for the last: a return address gives a rule, which
// gives the place of the next one. But its result depends only on the few words that it reads. So a
// stack is unwound once, and those words are kept as *checks*: "at this distance from the frame
// record lies this value". A later stack that passes them all is the same stack. Checks need no
// look-up and do not wait for each other.
//
// The stacks form a trie: a hash table leads from (stack, failed check, value found) to a stack
// that agrees with it so far. A search starts from the stack that was last seen with the same
// return address at the same place, which is nearly always the answer.
//
// Invariants:
//   - A check is made only after all before it have passed, so it reads what unwinding would.
//   - Nodes and tables never change once they are published, but for an empty slot being filled,
//     and are never freed. So only adding takes a lock.
//   - When an address may have come to mean other code, the trie gets a new root.
#include "gc/inspect/linux/lost/stacks.h"

#include "gc/heap/pool.h"
#include "gc/inspect/linux/lost/unwind.h"
#include "gc/os/table.h"
#include "roots/stacks/peek.h"

#include <string.h>
#include <sys/auxv.h>

// Above these bits lie a return address's signature on AArch64, and what is packed in with one
// here.
enum { ADDRESS_BITS = 48, SPARE_BITS = 64 - ADDRESS_BITS };
#define ADDRESS_MASK ((UINT64_C(1) << ADDRESS_BITS) - 1)

enum {
    MOST_CHECKS = 2 * TAM_MOST_STACK_FRAMES,
    GUESS_BITS = 13,
    FIRST_SLOTS = 1024,
    CHUNK_BYTES = 256 * 1024
};

// On musl the loader is all of libc. But there it neither unloads nor calls our malloc.
#ifdef __GLIBC__
enum { LOADER_IS_APART = true };
#else
enum { LOADER_IS_APART = false };
#endif

struct check {
    uint64_t value; // The spare bits have the number of a return address's module.
    // From the record, in bytes. Odd if the word is a frame pointer, whose value then counts from
    // the record too, so that a check holds at any depth and in any thread.
    uint32_t place;
    uint32_t code_offset; // Of a return address, in its module.
};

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

// The key is a return address.
struct known_rule {
    struct tam_entry entry;
    struct tam_unwind_rule rule;
    const struct tam_module *module;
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
static struct tam_table rules = {.entry_bytes = sizeof(struct known_rule)};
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

TAM_INLINE uint64_t value_at(uintptr_t record, uint32_t place)
{
    uint64_t is_relative = place & 1;
    return *(const tam_word *)(record + place - is_relative) - (record & -is_relative);
}

TAM_INLINE bool are_equal(uint64_t a, uint64_t b)
{
    return (a ^ b) << SPARE_BITS == 0;
}

TAM_INLINE uint64_t hash_of(const struct node *parent, size_t shared, uint64_t value)
{
    return tam_digest_word(((uintptr_t)parent << SPARE_BITS) + shared, value & ADDRESS_MASK);
}

TAM_INLINE const struct node *find_child(const struct node *parent, size_t shared, uint64_t value)
{
    const struct branches *table = __atomic_load_n(&branches, __ATOMIC_ACQUIRE);
    uint64_t hash = hash_of(parent, shared, value);
    for (size_t at = hash;; at++) {
        uint64_t slot = __atomic_load_n(&table->slots[at & table->mask], __ATOMIC_ACQUIRE);
        const struct node *child = (const struct node *)(slot & ADDRESS_MASK);
        if (!child || ((slot ^ hash) >> ADDRESS_BITS == 0 && child->parent == parent &&
                       child->shared == shared && are_equal(child->checks[shared].value, value)))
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
        while (check < end && are_equal(value_at(record, check->place), check->value))
            check++;
    else
        while (check < end && are_equal(*(const tam_word *)(record + check->place), check->value))
            check++;
    return (size_t)(check - node->checks);
}

// Follows the trie from a fork. Returns the stack's node, or NULL and the last fork.
static const struct node *descend(uintptr_t record, struct fork *fork)
{
    for (;;) {
        uint32_t place = fork->shared ? fork->parent->checks[fork->shared].place : sizeof(tam_word);
        const struct node *node = find_child(fork->parent, fork->shared, value_at(record, place));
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
    }
    if (bytes > spare_bytes)
        return NULL;
    spare_bytes -= bytes;
    spare += bytes;
    return spare - bytes;
}

static void link_node(struct branches *table, const struct node *node)
{
    uint64_t hash = hash_of(node->parent, node->shared, node->checks[node->shared].value);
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
    __atomic_store_n(&knows_modules, true, __ATOMIC_RELEASE);
    TAM_SCOPE_OF(&lock, scope);
    if (unloads == known_unloads)
        return;
    known_unloads = unloads;
    tam_table_clear(&rules);
    replace_root();
}

static struct known_rule rule_for(uintptr_t return_address)
{
    struct known_rule *known = tam_table_find(&rules, return_address);
    if (known)
        return *known;
    struct known_rule found = {.module = tam_known_module_at(return_address - 1)};
    found.rule = tam_unwind_rule_at(found.module, return_address - 1);
    known = found.module ? tam_table_add(&rules, return_address) : NULL;
    if (known)
        *known = (struct known_rule){known->entry, found.rule, found.module};
    return found;
}

// A coroutine's first function may have no caller, and be at the very end of its memory.
static bool is_on_stack(uintptr_t record, uintptr_t slot)
{
    enum { SMALLEST_PAGE = 4096, FARTHEST = 64 * 1024 * 1024 };
    if (slot - record > FARTHEST || slot % sizeof(tam_word))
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
    uint32_t place = (uint32_t)(slot - record) + is_frame_pointer;
    return (struct check){.value = value_at(record, place) & ADDRESS_MASK, .place = place};
}

// Fills `unwound`, and returns how many checks there are.
static size_t unwind(uintptr_t record)
{
    uintptr_t fp_slot = record;
    uintptr_t return_slot = record + sizeof(tam_word);
    uintptr_t sp = record + 2 * sizeof(tam_word);
    size_t count = 0;
    for (size_t depth = 1;; depth++) {
        struct check *check = &unwound[count++];
        *check = check_of(record, return_slot, false);
        struct known_rule known = rule_for(check->value);
        struct tam_unwind_rule rule = known.rule;
        if (known.module) {
            check->code_offset = (uint32_t)(check->value - known.module->base);
            check->value |= (uint64_t)known.module->number << ADDRESS_BITS;
        }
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

static bool is_loaders(struct check first)
{
    size_t module = first.value >> ADDRESS_BITS;
    return LOADER_IS_APART && module && getauxval(AT_BASE) &&
           tam_known_module(module)->base == getauxval(AT_BASE);
}

// NULL if memory is exhausted.
static const struct node *add_node(uintptr_t record, struct fork fork)
{
    TAM_SCOPE_OF(&lock, scope);
    const struct node *found = descend(record, &fork); // Another thread may have added it.
    if (found)
        return found;
    size_t count = unwind(record);
    if (count <= fork.shared) // It ends sooner than its parent did, at the edge of its memory.
        return fork.parent;
    struct node *node = take_memory(sizeof *node + count * sizeof *node->checks);
    if (!node || last_inherited + nodes.count >= UINT32_MAX || !make_room() ||
        !tam_vector_push(&nodes, node))
        return NULL;
    *node =
        (struct node){.parent = fork.parent,
                      .number = is_loaders(unwound[0]) ? 0 : last_inherited + (uint32_t)nodes.count,
                      .generation = fork.parent->generation,
                      .shared = (uint16_t)fork.shared,
                      .count = (uint16_t)count};
    for (size_t i = 0; i < count; i++) {
        node->checks[i] = unwound[i];
        node->has_frame_pointers |= unwound[i].place % 2;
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

// `wrong` may be NULL if no check was passed.
static TAM_NOINLINE uint32_t search(uintptr_t record, const struct node **guess,
                                    const struct node *wrong, size_t passed)
{
    struct fork fork = {__atomic_load_n(&root, __ATOMIC_ACQUIRE), 0};
    const struct node *node =
        passed ? correct(record, wrong, passed, &fork) : descend(record, &fork);
    if (!node && (!LOADER_IS_APART || !__atomic_load_n(&knows_modules, __ATOMIC_ACQUIRE)))
        catch_up_with_loader();
    if (!node && !(node = add_node(record, fork)))
        return 0;
    if (node->number)
        __atomic_store_n(guess, node, __ATOMIC_RELEASE);
    else
        catch_up_with_loader();
    return node->number;
}

uint32_t tam_stack_number(void *const *frame_record)
{
    uintptr_t record = (uintptr_t)frame_record;
    uint64_t hash = ((uintptr_t)frame_record[1] + (record << 20)) * UINT64_C(0x9e3779b97f4a7c15);
    const struct node **guess = &guesses[hash >> (64 - GUESS_BITS)];
    const struct node *node = __atomic_load_n(guess, __ATOMIC_ACQUIRE);
    if (tam_unlikely(!node ||
                     node->generation != __atomic_load_n(&root, __ATOMIC_ACQUIRE)->generation))
        return search(record, guess, NULL, 0);
    size_t passed = run_checks(node, 0, record);
    return tam_likely(passed == node->count) ? node->number : search(record, guess, node, passed);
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
        size_t module = check->value >> ADDRESS_BITS;
        if (module)
            frames[depth++] = tam_frame_at(module, check->code_offset - 1);
        else if (check->place % 2 == 0 && check->value)
            frames[depth++] = tam_frame_in(NULL, check->value - 1);
    }
    return depth;
}

// Another thread may have been changing any of this, so the child starts afresh.
void tam_stacks_forget_in_child(void)
{
    if (lock.state != TAM_UNLOCKED)
        rules = (struct tam_table){.entry_bytes = sizeof(struct known_rule)};
    lock = (struct tam_lock){0};
    last_inherited += (uint32_t)nodes.count;
    memset(&nodes, 0, sizeof nodes);
    branches = &no_branches.branches;
    spare_bytes = 0;
    replace_root();
}
