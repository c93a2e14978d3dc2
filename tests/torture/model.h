// A model-based test. Each world is an object graph that one thread at a time changes at random,
// while keeping a shadow of it in malloc's memory, where the collector does not look.
#pragma once

#include "tests/support/check.h"

#include <tamis.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

enum { WORLDS = 3, NODES = 1 << 15, EDGES = 3, SLOTS = 8, TABLE_SLOTS = 4096 };
enum { CHANGES_PER_ROUND = 200 };

// The places where a world has roots. The first few belong to a thread.
enum home {
    ON_STACK,
    IN_TLS,
    IN_EMULATED_TLS,
    IN_LOW_KEY,
    IN_HIGH_KEY,
    IN_MODULE, // Its data or its TLS.
    THREAD_HOMES,
    IN_DATA = THREAD_HOMES,
    IN_POOL,
    IN_RANGE,
    IN_UNCOLLECTABLE,
    IN_COROUTINE, // A root, or owned.
    IN_TABLE,     // A large object, which grows old.
    HOMES
};

// The shadow of a pointer. Node 0 stands for none.
struct reference {
    uint32_t node;
    uint32_t offset;
};

enum form { UNUSED, PLAIN, POINTER_FREE, TYPED, BY_PROCEDURE, EPHEMERON, DYING };

// The shadow of an object: its stamp, then the edges, then a pattern. An ephemeron's first two
// edges are its key and value.
struct node {
    enum form form;
    uintptr_t *object;
    size_t words;
    uintptr_t stamp;
    struct reference edges[EDGES];
    uint32_t references; // From roots, and from nodes that no audit has found dead.
    bool pinned;
    bool reached;
    bool has_finalizer;
    bool finalized; // Set by any thread.
    bool has_link;
    GC_hidden_pointer link;
};

struct world {
    unsigned number;
    uint64_t random;
    uint64_t operations;
    struct node nodes[NODES];
    uint32_t unused[NODES];
    size_t unused_count;
    size_t watched_deaths; // Objects with a link or a finalizer that became garbage.

    void **homes[HOMES];
    struct reference roots[HOMES][TABLE_SLOTS];
    int pipe[2]; // For stores by the kernel.
    void *module;
    tamis_stack *stack;
    bool owns_stack;
    ucontext_t thread_context;
    ucontext_t coroutine_context;
};

extern uint64_t seed;

#define REQUIRE(condition, format, ...)                                                            \
    CHECK(condition, "seed %zu: " format, seed __VA_OPT__(, ) __VA_ARGS__)

static inline size_t roll(struct world *world, size_t sides)
{
    world->random = world->random * 6364136223846793005U + 1442695040888963407U;
    return (size_t)((world->random >> 32) * sides >> 32);
}

static inline size_t slots_in(enum home home)
{
    return home == IN_TABLE ? TABLE_SLOTS : SLOTS;
}

// model_graph.c
void graph_init(void);
void change_graph(struct world *world);
void drop_roots(struct world *world, enum home home, size_t first, size_t count);

// model_audit.c
void check_node(const struct node *node);
uintptr_t pattern(const struct node *node, size_t word);
void retire(struct world *world, struct node *node);
// Checks all that the shadow can reach, and retires the rest.
void audit(struct world *world);
size_t count_dying(const struct world *world);

// model_process.c, of which each system has its own. Now and then it does something drastic.
void upset_process(struct world *world);

// model_homes.c
void homes_init(void);
// A new home is empty. ON_STACK is the caller's to provide.
void open_home(struct world *world, enum home home);
void close_home(struct world *world, enum home home);
// Makes some changes on the coroutine's stack.
void resume_coroutine(struct world *world);
